package io.silt.spark;

import static org.apache.spark.sql.functions.lit;

import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.schema.RawTables;
import io.silt.internal.schema.Schema;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Streams with the right columns that are never started, so that Spark can analyse a query before any table exists. */
record PlannedInputs(SparkSession spark) implements Inputs {
    @Override
    public Dataset<Row> files(SourceSpec.FromFiles files) {
        return streamOf(RawTables.FILES);
    }

    @Override
    public Dataset<Row> table(TableOnSpark table) {
        return streamOf(table.schema());
    }

    private Dataset<Row> streamOf(Schema schema) {
        return spark.readStream()
                .format("rate")
                .load()
                .select(schema.columns().stream()
                        .map(column ->
                                lit(null).cast(SparkSql.type(column.type())).as(column.name()))
                        .toArray(Column[]::new));
    }
}
