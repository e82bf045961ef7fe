package io.silt.stream;

import io.silt.InvalidPipelineException;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.Steps;
import io.silt.internal.pipeline.step.WatermarkSpec;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The steps of a {@link Dataset} so far. A query runs them in one fixed order, so they must be given in it. */
record Recipe(
        List<Consumer<Steps.Builder>> steps,
        Step last,
        @Nullable String sql,
        @Nullable WatermarkSpec watermark,
        @Nullable AggregationSpec aggregation) {
    static final Recipe EMPTY = new Recipe(List.of(), Step.SOURCE, null, null, null);

    /** The order of the steps. */
    enum Step {
        SOURCE,
        PARSE,
        SQL,
        TRANSFORM,
        EXPECT,
        DEDUP,
        JOIN,
        AGGREGATE,
        QUERY,
        PROCESS
    }

    Recipe then(Step step, Consumer<Steps.Builder> action) {
        boolean takesTheirPlace = step.compareTo(Step.QUERY) >= 0 && last.compareTo(Step.JOIN) >= 0;
        if (takesTheirPlace || step.compareTo(last) < 0 || (step == last && step != Step.SQL && step != Step.EXPECT)) {
            throw new InvalidPipelineException(
                    ("A query's steps are parseJson, sql, transform, expect, dropDuplicates, join and groupBy, in that order, "
                                    + "with query or process in place of the last two, so %s cannot follow %s. "
                                    + "Write to a table, and stream from that.")
                            .formatted(
                                    step.name().toLowerCase(Locale.ROOT),
                                    last.name().toLowerCase(Locale.ROOT)));
        }
        return new Recipe(Stream.concat(steps.stream(), Stream.of(action)).toList(), step, sql, watermark, aggregation);
    }

    Recipe withSql(String query) {
        return new Recipe(then(Step.SQL, builder -> builder.sql(query)).steps, Step.SQL, query, watermark, aggregation);
    }

    Recipe withWatermark(WatermarkSpec spec) {
        if (last.compareTo(Step.JOIN) >= 0) {
            throw new InvalidPipelineException("withWatermark must come before join, groupBy, query and process.");
        }
        return new Recipe(steps, last, sql, spec, aggregation);
    }

    Recipe withAggregation(AggregationSpec spec) {
        return new Recipe(steps, Step.AGGREGATE, sql, watermark, spec);
    }

    /** The steps so far as a table to select from. */
    String input() {
        return sql == null ? "input" : "(" + sql.replaceFirst(";\\s*$", "") + "\n) input";
    }

    Steps build() {
        Steps.Builder builder = new Steps.Builder();
        steps.forEach(step -> step.accept(builder));
        Optional.ofNullable(watermark).ifPresent(builder::watermark);
        Optional.ofNullable(aggregation).ifPresent(builder::add);
        return builder.build();
    }
}
