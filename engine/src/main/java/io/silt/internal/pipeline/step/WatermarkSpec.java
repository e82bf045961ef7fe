package io.silt.internal.pipeline.step;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A stream's event time.
 *
 * @param delay how far the watermark trails the greatest event time
 * @param maxFuture how far a row may be ahead of its arrival
 * @param keepsLate whether {@code dedup} checks a late row against the table, instead of quarantining it
 * @param idle how long the input must be drained before the watermark follows the clock; null for never
 */
public record WatermarkSpec(
        String column,
        Duration delay,
        Duration maxFuture,
        @Nullable Duration idle,
        boolean keepsLate) {
    public static final Duration DEFAULT_MAX_FUTURE = Duration.ofMinutes(5);
}
