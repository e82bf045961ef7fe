package io.silt.internal.pipeline.step;

import java.time.Duration;
import java.util.List;

/**
 * A join with a second stream. Rows match when their keys are equal and their event times are at most {@code within}
 * apart.
 */
public record JoinSpec(String table, List<String> keys, WatermarkSpec watermark, Duration within, Type type)
        implements StatefulStep {
    /** The name under which a query keeps the position of the second stream. */
    public static final String INPUT = "join";

    /** Whether a row without a match is kept. */
    public enum Type {
        INNER,
        LEFT
    }

    public JoinSpec {
        keys = List.copyOf(keys);
    }

    @Override
    public <T> T accept(Visitor<T> visitor) {
        return visitor.join(this);
    }

    @Override
    public String key() {
        return "join";
    }

    @Override
    public List<String> expressions() {
        return List.of();
    }

    @Override
    public List<SideStream> sideStreams() {
        return List.of(new SideStream(INPUT, table, watermark));
    }
}
