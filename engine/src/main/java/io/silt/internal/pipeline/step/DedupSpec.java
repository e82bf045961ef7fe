package io.silt.internal.pipeline.step;

import java.util.List;

/** Only the first row of each key passes. */
public record DedupSpec(List<String> keys) implements StatefulStep {
    public DedupSpec {
        keys = List.copyOf(keys);
    }

    @Override
    public <T> T accept(Visitor<T> visitor) {
        return visitor.dedup(this);
    }

    @Override
    public String key() {
        return "dedup";
    }

    @Override
    public List<String> expressions() {
        return List.of();
    }
}
