package io.silt.internal.util;

import java.time.Duration;
import java.time.Instant;

/** A time for which something is not done again. It ends early if the clock is set back. Not thread-safe. */
public final class Cooldown {
    private final Duration length;
    private Instant start = Instant.MAX;

    public Cooldown(Duration length) {
        this.length = length;
    }

    public void start(Instant now) {
        start = now;
    }

    public void cancel() {
        start = Instant.MAX;
    }

    public boolean isOver(Instant now) {
        return now.isBefore(start) || !now.isBefore(start.plus(length));
    }
}
