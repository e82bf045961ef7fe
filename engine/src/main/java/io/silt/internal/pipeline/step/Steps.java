package io.silt.internal.pipeline.step;

import io.silt.Transform;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a query does to its rows, in the order in which it does so. */
public record Steps(
        @Nullable ParseSpec parse,
        @Nullable String sql,
        @Nullable Transform transform,
        List<Expectation> expectations,
        @Nullable WatermarkSpec watermark,
        List<StatefulStep> stateful) {
    public static final Steps NONE = new Builder().build();

    public Steps {
        expectations = List.copyOf(expectations);
        stateful = List.copyOf(stateful);
    }

    /** The keys of {@code dedup}; none without it. */
    public List<String> dedup() {
        return find(DedupSpec.class).map(DedupSpec::keys).orElse(List.of());
    }

    public @Nullable JoinSpec join() {
        return find(JoinSpec.class).orElse(null);
    }

    public @Nullable AggregationSpec aggregation() {
        return find(AggregationSpec.class).orElse(null);
    }

    public @Nullable QuerySpec query() {
        return find(QuerySpec.class).orElse(null);
    }

    public List<SideStream> sideStreams() {
        return stateful.stream().flatMap(step -> step.sideStreams().stream()).toList();
    }

    private <T extends StatefulStep> Optional<T> find(Class<T> kind) {
        return stateful.stream().filter(kind::isInstance).map(kind::cast).findFirst();
    }

    /** Collects steps one at a time. */
    public static final class Builder {
        private @Nullable ParseSpec parse;
        private @Nullable String sql;
        private @Nullable Transform transform;
        private final List<Expectation> expectations = new ArrayList<>();
        private @Nullable WatermarkSpec watermark;
        private final List<StatefulStep> stateful = new ArrayList<>();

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

        /** Adds a step after the others that keep state. */
        public void add(StatefulStep step) {
            stateful.add(step);
        }

        public Steps build() {
            return new Steps(parse, sql, transform, expectations, watermark, stateful);
        }
    }
}
