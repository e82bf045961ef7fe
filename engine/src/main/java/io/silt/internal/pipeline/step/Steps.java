package io.silt.internal.pipeline.step;

import io.silt.Transform;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a query does to its rows, in the order in which it does so. */
public record Steps(
        @Nullable ParseSpec parse,
        @Nullable String sql,
        @Nullable Transform transform,
        List<Expectation> expectations,
        @Nullable WatermarkSpec watermark,
        List<String> dedup,
        @Nullable JoinSpec join,
        @Nullable AggregationSpec aggregation) {
    public static final Steps NONE = new Builder().build();

    public Steps {
        expectations = List.copyOf(expectations);
        dedup = List.copyOf(dedup);
    }

    /** Collects steps one at a time. */
    public static final class Builder {
        private @Nullable ParseSpec parse;
        private @Nullable String sql;
        private @Nullable Transform transform;
        private final List<Expectation> expectations = new ArrayList<>();
        private @Nullable WatermarkSpec watermark;
        private List<String> dedup = List.of();
        private @Nullable JoinSpec join;
        private @Nullable AggregationSpec aggregation;

        public void parse(ParseSpec step) {
            parse = step;
        }

        public void sql(String query) {
            sql = query;
        }

        public void transform(Transform step) {
            transform = step;
        }

        public void expect(Expectation step) {
            expectations.add(step);
        }

        public void watermark(WatermarkSpec step) {
            watermark = step;
        }

        public void dedup(List<String> keys) {
            dedup = keys;
        }

        public void join(JoinSpec step) {
            join = step;
        }

        public void aggregate(AggregationSpec step) {
            aggregation = step;
        }

        public Steps build() {
            return new Steps(parse, sql, transform, expectations, watermark, dedup, join, aggregation);
        }
    }
}
