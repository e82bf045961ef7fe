package io.silt.spark;

import io.silt.internal.pipeline.source.SourceSpec;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The streams that a table can read. */
interface Inputs {
    Dataset<Row> files(SourceSpec.FromFiles files);

    Dataset<Row> table(TableOnSpark table);
}
