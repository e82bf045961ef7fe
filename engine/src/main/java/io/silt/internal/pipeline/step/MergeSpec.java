package io.silt.internal.pipeline.step;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rows as changes to the keys of a table.
 *
 * @param sequenceBy the columns that order a key's changes; none for the order of arrival
 * @param keepsHistory whether each change adds a version (SCD type 2) instead of replacing the row (type 1)
 */
public record MergeSpec(
        List<String> keys,
        List<String> sequenceBy,
        @Nullable String deleteWhen,
        boolean keepsHistory) implements StatefulStep {
    public MergeSpec {
        keys = List.copyOf(keys);
        sequenceBy = List.copyOf(sequenceBy);
        if (keepsHistory && sequenceBy.isEmpty()) {
            throw new IllegalArgumentException("scd 2 dates each version by 'sequenceBy', which is missing");
        }
    }

    @Override
    public <T> T accept(Visitor<T> visitor) {
        return visitor.merge(this);
    }

    @Override
    public String key() {
        return "merge";
    }

    @Override
    public List<String> expressions() {
        return List.of();
    }
}
