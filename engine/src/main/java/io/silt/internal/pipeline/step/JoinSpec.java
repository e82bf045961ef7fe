package io.silt.internal.pipeline.step;

import java.time.Duration;
import java.util.List;

/**
 * A join with a second stream. Rows match when their keys are equal and their event times are at most {@code within}
 * apart.
 */
public record JoinSpec(String table, List<String> keys, WatermarkSpec watermark, Duration within, Type type) {
    /** Whether a row without a match is kept. */
    public enum Type {
        INNER,
        LEFT
    }

    public JoinSpec {
        keys = List.copyOf(keys);
    }
}
