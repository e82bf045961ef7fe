package io.silt.internal.util;

import java.time.Duration;
import java.time.Instant;

/** Judges times that another process, or an earlier run, took from its clock. */
public final class Clocks {
    // Sound clocks differ by less.
    private static final Duration SKEW = Duration.ofMinutes(1);

    private Clocks() {}

    /** Whether a time at which something is said to have happened is yet to come, so that a clock was or is wrong. */
    public static boolean isInFuture(Instant time, Instant now) {
        return time.isAfter(now.plus(SKEW));
    }
}
