package io.silt.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.current_timestamp;
import static org.apache.spark.sql.functions.lit;

import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.schema.RawTables;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamReader;

/** Streams from the inboxes and from the tables under Spark's root. */
record StoredInputs(SparkSession spark, SparkLayout layout) implements Inputs {
    @Override
    public Dataset<Row> files(SourceSpec.FromFiles files) {
        DataStreamReader reader = spark.readStream()
                .option("recursiveFileLookup", true)
                // By default Spark passes over a file that is a week older than the newest.
                .option("maxFileAge", "36500d");
        Integer limit = files.maxFilesPerTrigger();
        if (limit != null) {
            reader.option("maxFilesPerTrigger", limit.longValue());
        }
        return reader.text(layout.inbox(files))
                .where(col("value").rlike("\\S"))
                .select(
                        col("value").cast("binary").as(RawTables.BODY),
                        col("_metadata.file_name").as("file"),
                        lit(null).cast("long").as("line"),
                        current_timestamp().as(RawTables.INGESTED_TIME));
    }

    @Override
    public Dataset<Row> table(TableOnSpark table) {
        return spark.readStream().format("delta").load(layout.table(table.spec()));
    }
}
