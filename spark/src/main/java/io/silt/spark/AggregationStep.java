package io.silt.spark;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.session_window;
import static org.apache.spark.sql.functions.window;

import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.pipeline.step.WindowSpec;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.RelationalGroupedDataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Windows, groups and aggregates. */
final class AggregationStep {
    static final String START = "window_start";

    /** The added column that tells whether a group meets {@code having}. Update mode deletes those that do not. */
    static final String KEEP = "_silt_keep";

    private AggregationStep() {}

    static Dataset<Row> apply(
            Dataset<Row> rows, AggregationSpec spec, @Nullable WatermarkSpec watermark, Refusals refusals) {
        WindowSpec window = spec.window();
        List<Column> keys = new ArrayList<>();
        if (window != null) {
            keys.add(windowOf(window, SparkSql.column(requireNonNull(watermark).column())));
        }
        spec.groupBy().forEach(key -> keys.add(SparkSql.column(key)));
        RelationalGroupedDataset groups = rows.groupBy(keys.toArray(Column[]::new));
        List<Column> aggregates = new ArrayList<>();
        spec.aggregates().forEach((name, sql) -> {
            aggregates.add(
                    refusals.analysed("aggregate." + name, () -> expr(sql).as(name)));
            refusals.analysed("aggregate." + name, () -> aggregate(groups, aggregates));
        });
        String having = spec.having();
        Dataset<Row> results = refusals.analysed("having", () -> {
            aggregates.add((having == null ? lit(true) : keeps(having)).as(KEEP));
            return aggregate(groups, aggregates);
        });
        if (window == null) {
            return results;
        }
        Column bounds = col(window instanceof WindowSpec.Sessions ? "session_window" : "window");
        return results.withColumn(START, bounds.getField("start")).withColumn("window_end", bounds.getField("end"));
    }

    // The count ties the condition to the aggregation. Spark would move one on keys alone before the watermark, which
    // the other groups' rows would then no longer move.
    private static Column keeps(String having) {
        return coalesce(expr(having).and(count(lit(1)).gt(0)), lit(false));
    }

    private static Dataset<Row> aggregate(RelationalGroupedDataset groups, List<Column> aggregates) {
        return groups.agg(aggregates.get(0), aggregates.stream().skip(1).toArray(Column[]::new));
    }

    private static Column windowOf(WindowSpec spec, Column time) {
        return spec instanceof WindowSpec.Sliding sliding
                ? window(time, SparkSql.interval(sliding.size()), SparkSql.interval(sliding.slide()))
                : session_window(time, SparkSql.interval(((WindowSpec.Sessions) spec).gap()));
    }
}
