package io.silt.spark;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import io.silt.internal.pipeline.step.JoinSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.Metadata;

/** A join of two watermarked streams, with the columns that Silt gives it. */
final class JoinStep {
    private JoinStep() {}

    static Dataset<Row> apply(Dataset<Row> left, String leftTime, Dataset<Row> right, JoinSpec join) {
        Column within = expr("INTERVAL " + SparkSql.interval(join.within()));
        Column matches = ofRight(join.watermark().column())
                .between(ofLeft(leftTime).minus(within), ofLeft(leftTime).plus(within));
        for (String key : join.keys()) {
            // Spark's join state matches null keys, and counts on a filter that would also keep their rows from the
            // watermark. The second form of the condition rules them out, and cannot be moved before the join.
            Column equal = ofLeft(key).equalTo(ofRight(key));
            matches = matches.and(equal).and(coalesce(equal, lit(false)));
        }
        List<Column> columns = new ArrayList<>(
                Arrays.stream(left.columns()).map(JoinStep::ofLeft).toList());
        String prefix = join.table().substring(join.table().indexOf('.') + 1) + "_";
        for (String name : right.columns()) {
            if (join.keys().stream().noneMatch(name::equalsIgnoreCase)) {
                boolean taken = Arrays.stream(left.columns()).anyMatch(name::equalsIgnoreCase);
                // Without its metadata the right side's time is no event time, of which a window allows only one.
                columns.add(ofRight(name).as(taken ? prefix + name : name, Metadata.empty()));
            }
        }
        return left.as("_silt_left")
                .join(right.as("_silt_right"), matches, join.type() == JoinSpec.Type.LEFT ? "left_outer" : "inner")
                .select(columns.toArray(Column[]::new));
    }

    private static Column ofLeft(String name) {
        return col("_silt_left." + SparkSql.quote(name));
    }

    private static Column ofRight(String name) {
        return col("_silt_right." + SparkSql.quote(name));
    }
}
