package io.silt.internal.pipeline.step;

import io.silt.KeyedProcessor;
import java.util.List;

/** A user's processor, and the columns whose values make a key. */
public record ProcessSpec(KeyedProcessor processor, List<String> keys) implements StatefulStep {
    public ProcessSpec {
        keys = List.copyOf(keys);
    }

    @Override
    public <T> T accept(Visitor<T> visitor) {
        return visitor.process(this);
    }

    @Override
    public String key() {
        return "process";
    }

    @Override
    public List<String> expressions() {
        return List.of();
    }
}
