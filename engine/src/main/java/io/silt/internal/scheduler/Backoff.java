package io.silt.internal.scheduler;

import java.time.Duration;
import org.apache.commons.lang3.ObjectUtils;

/** The wait before something that keeps failing is tried again. It doubles with each failure, up to a minute. */
final class Backoff {
    private static final Duration SHORTEST = Duration.ofSeconds(1);
    private static final Duration LONGEST = Duration.ofMinutes(1);

    private Duration next = SHORTEST;
    private long end = System.nanoTime();

    /** Starts the next wait, and returns its length. */
    Duration fail() {
        Duration wait = next;
        next = ObjectUtils.min(wait.multipliedBy(2), LONGEST);
        end = System.nanoTime() + wait.toNanos();
        return wait;
    }

    boolean isOver() {
        return System.nanoTime() - end >= 0;
    }
}
