package io.silt.internal.pipeline.step;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
        @Nullable String having) {
    public AggregationSpec {
        groupBy = List.copyOf(groupBy);
        aggregates = Collections.unmodifiableMap(new LinkedHashMap<>(aggregates));
    }
}
