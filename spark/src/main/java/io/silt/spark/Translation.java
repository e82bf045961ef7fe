package io.silt.spark;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.col;

import io.silt.OutputMode;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.Expectation;
import io.silt.internal.pipeline.step.JoinSpec;
import io.silt.internal.pipeline.step.ParseSpec;
import io.silt.internal.pipeline.step.Steps;
import io.silt.internal.pipeline.step.WatermarkSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.analysis.UnsupportedOperationChecker;
import org.apache.spark.sql.types.Metadata;

/** Turns one table's steps into a streaming Dataset with the columns and types that Silt gives the table. */
final class Translation {
    private final TableOnSpark table;
    private final Steps steps;
    private final Inputs inputs;
    private final Refusals refusals;

    Translation(TableOnSpark table, Inputs inputs) {
        this.table = table;
        this.steps = table.spec().steps();
        this.inputs = inputs;
        this.refusals = new Refusals(table.spec());
    }

    /** The table's rows; in update mode, with {@link AggregationStep#KEEP}. */
    Dataset<Row> rows() {
        Dataset<Row> source = table.spec().from() instanceof SourceSpec.FromFiles files
                ? inputs.files(files)
                : inputs.table(requireNonNull(table.from()));
        Dataset<Row> stream = joined(deduplicated(expected(queried(parsed(source)))));
        AggregationSpec aggregation = steps.aggregation();
        Dataset<Row> result = aggregation == null ? stream : aggregated(stream, aggregation);
        return refusals.analysed(aggregation != null ? "aggregate" : steps.sql() != null ? "sql" : "", () -> {
            Dataset<Row> stored = asStored(result);
            // Spark itself makes this check only when the query starts.
            UnsupportedOperationChecker.checkForStreaming(
                    stored.queryExecution().analyzed(), TableWriter.modeOf(table.spec()));
            return stored;
        });
    }

    private Dataset<Row> parsed(Dataset<Row> rows) {
        ParseSpec parse = steps.parse();
        return parse == null ? rows : refusals.analysed("parse", () -> RowSteps.parse(rows, parse));
    }

    private Dataset<Row> queried(Dataset<Row> rows) {
        String sql = steps.sql();
        return sql == null ? rows : refusals.analysed("sql", () -> RowSteps.sql(rows, sql));
    }

    private Dataset<Row> expected(Dataset<Row> rows) {
        // Those that drop rows come last, so that the others see every row, as in Silt.
        List<Expectation> ordered = steps.expectations().stream()
                .sorted(Comparator.comparing(each -> each.onViolation() == Expectation.OnViolation.QUARANTINE))
                .toList();
        Dataset<Row> passed = rows;
        for (Expectation expectation : ordered) {
            Dataset<Row> input = passed;
            passed = refusals.analysed("expect." + expectation.name(), () -> RowSteps.expect(input, expectation));
        }
        return passed;
    }

    private Dataset<Row> deduplicated(Dataset<Row> rows) {
        WatermarkSpec watermark = steps.watermark();
        Dataset<Row> timed = watermark == null ? rows : watermarked(rows, watermark, "watermark");
        String[] keys = steps.dedup().toArray(String[]::new);
        if (keys.length == 0) {
            return timed;
        }
        return refusals.analysed(
                "dedup",
                () -> watermark == null ? timed.dropDuplicates(keys) : timed.dropDuplicatesWithinWatermark(keys));
    }

    private Dataset<Row> watermarked(Dataset<Row> rows, WatermarkSpec watermark, String key) {
        return refusals.analysed(
                key,
                () -> rows.where(SparkSql.column(watermark.column()).isNotNull())
                        .withWatermark(watermark.column(), SparkSql.interval(watermark.delay())));
    }

    private Dataset<Row> joined(Dataset<Row> left) {
        JoinSpec join = steps.join();
        if (join == null) {
            return left;
        }
        Dataset<Row> right =
                watermarked(inputs.table(requireNonNull(table.joined())), join.watermark(), "join.watermark");
        String leftTime = requireNonNull(steps.watermark()).column();
        return refusals.analysed("join", () -> JoinStep.apply(left, leftTime, right, join));
    }

    private Dataset<Row> aggregated(Dataset<Row> rows, AggregationSpec aggregation) {
        WatermarkSpec watermark = steps.watermark();
        // Nothing is late in complete mode, but Spark's session windows drop rows whenever they see a watermark.
        Dataset<Row> input = watermark != null && table.spec().mode() == OutputMode.COMPLETE
                ? rows.withMetadata(watermark.column(), Metadata.empty())
                : rows;
        return AggregationStep.apply(input, aggregation, watermark, refusals);
    }

    private Dataset<Row> asStored(Dataset<Row> result) {
        List<Column> columns = new ArrayList<>();
        table.schema()
                .columns()
                .forEach(column -> columns.add(SparkSql.column(column.name())
                        .cast(SparkSql.type(column.type()))
                        .as(column.name(), Metadata.empty())));
        Dataset<Row> kept = result;
        if (table.spec().mode() == OutputMode.UPDATE) {
            columns.add(col(AggregationStep.KEEP));
        } else if (steps.aggregation() != null) {
            kept = result.where(col(AggregationStep.KEEP));
        }
        return kept.select(columns.toArray(Column[]::new));
    }
}
