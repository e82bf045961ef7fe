package io.silt.internal.util;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BooleanSupplier;

/** Judges times by a clock that may be wrong, as may have been the one that they were taken from. */
public final class Clocks {
    // Sound clocks differ by less.
    private static final Duration SKEW = Duration.ofMinutes(1);

    private Clocks() {}

    /** Whether a time at which something is said to have happened is yet to come, so that a clock was or is wrong. */
    public static boolean isInFuture(Instant time, Instant now) {
        return time.isAfter(now.plus(SKEW));
    }

    /** Whether something happened less than a span ago. A time in the future says nothing, so then it did not. */
    public static boolean isWithin(Duration span, Instant time, Instant now) {
        return !isInFuture(time, now) && now.isBefore(time.plus(span));
    }

    /** Turns true once some time has passed from now. */
    public static BooleanSupplier after(Duration limit, Clock clock) {
        Instant start = clock.instant();
        return () -> Duration.between(start, clock.instant()).compareTo(limit) > 0;
    }
}
