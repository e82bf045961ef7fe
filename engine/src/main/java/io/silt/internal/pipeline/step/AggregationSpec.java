package io.silt.internal.pipeline.step;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A grouping and what is computed for each group.
 *
 * @param aggregates SQL expressions by output column, in order
 */
public record AggregationSpec(
        @Nullable WindowSpec window,
        List<String> groupBy,
        Map<String, String> aggregates,
        @Nullable String having) implements StatefulStep {
    public AggregationSpec {
        groupBy = List.copyOf(groupBy);
        aggregates = Collections.unmodifiableMap(new LinkedHashMap<>(aggregates));
    }

    @Override
    public <T> T accept(Visitor<T> visitor) {
        return visitor.aggregate(this);
    }

    @Override
    public String key() {
        return "aggregate";
    }

    @Override
    public List<String> expressions() {
        return Stream.concat(aggregates.values().stream(), Stream.ofNullable(having))
                .toList();
    }
}
