package io.silt.internal.runtime;

import io.silt.SiltException;
import io.silt.internal.pipeline.Freshness;
import io.silt.internal.util.Clocks;
import io.silt.internal.util.Cooldown;
import io.silt.internal.util.Micros;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.commons.lang3.ObjectUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the tables after Bronze as often as the freshness asks for, however many deliveries there are. Now and then it also
 * does their maintenance, while the instance is warm and paid for, and tells the {@link Watchdog} that all is well.
 * Thread-safe.
 */
final class Passes {
    private static final Logger LOG = LoggerFactory.getLogger(Passes.class);
    // A partition waits meanwhile, so these are short. The timer takes up what is left.
    private static final Duration BUDGET = Duration.ofSeconds(30);
    private static final Duration MAINTENANCE_BUDGET = Duration.ofSeconds(2);

    private final Watchdog watchdog;
    private final Freshness freshness;
    private final Clock clock;
    private final Cooldown lastMaintenance;
    private final Cooldown lastHeartbeat;
    private volatile boolean maintained;
    // A time after which events may have landed that no pass has taken.
    private Instant passedUntil = Instant.EPOCH;

    Passes(Watchdog watchdog) {
        this.watchdog = watchdog;
        this.freshness = watchdog.freshness();
        this.clock = watchdog.environment().clock();
        this.lastMaintenance = new Cooldown(freshness.patience().dividedBy(2));
        this.lastHeartbeat = new Cooldown(freshness.patience().dividedBy(2));
    }

    /**
     * Runs a pass, unless the events can wait for the next delivery. They are safe by now, so a failure is only logged.
     *
     * @param oldest when the first of them was enqueued
     * @param pause how long the next delivery is likely to take
     */
    void afterLanding(PipelineRuntime runtime, Instant oldest, Duration pause, BooleanSupplier stop) {
        Instant now = clock.instant();
        Coverage coverage = new Coverage(runtime.runners(), watchdog.triggered());
        if (coverage.awaitsDelivery() && canWait(oldest, pause, now)) {
            return;
        }
        try {
            Optional<Map<String, Long>> offsets = coverage.offsets();
            // A heartbeat vouches for every table, so its pass puts none off.
            boolean heartbeatDue = isOver(lastHeartbeat, now);
            boolean caughtUp =
                    runtime.executor().runDownstream(runner -> !heartbeatDue && runner.canWait(), within(BUDGET, stop));
            if (caughtUp) {
                passed(now);
            }
            if (isOver(lastMaintenance, now)) {
                maintained = runtime.executor().maintain(within(MAINTENANCE_BUDGET, stop));
                start(lastMaintenance, now);
            }
            if (caughtUp && heartbeatDue && isHealthy(coverage, oldest, now)) {
                watchdog.heartbeats()
                        .write(new Heartbeats.Pass(
                                watchdog.digest(),
                                Micros.of(now),
                                maintained && !coverage.waitsForClock() ? offsets.orElse(null) : null));
                start(lastHeartbeat, now);
            }
        } catch (RuntimeException | LinkageError | OutOfMemoryError | StackOverflowError e) {
            LOG.error("{}", e instanceof SiltException ? e.getMessage() : e.toString());
        }
    }

    private synchronized boolean canWait(Instant oldest, Duration pause, Instant now) {
        // The hub's clock alone would let a slow clock here put the pass off for good.
        Instant waitingSince = ObjectUtils.min(oldest, passedUntil);
        boolean staysFresh = now.plus(pause).isBefore(waitingSince.plus(freshness.period()));
        // Sparse partitions deliver out of step, each with events that have waited a whole period. A backlog's are
        // older.
        boolean followsClosely =
                now.isBefore(passedUntil.plus(freshness.period().dividedBy(2)))
                        && now.isBefore(oldest.plus(freshness.period().multipliedBy(2)));
        return !now.isBefore(passedUntil) && (staysFresh || followsClosely);
    }

    private synchronized void passed(Instant start) {
        passedUntil = start;
    }

    private synchronized boolean isOver(Cooldown cooldown, Instant now) {
        return cooldown.isOver(now);
    }

    private synchronized void start(Cooldown cooldown, Instant now) {
        cooldown.start(now);
    }

    /** Behind a backlog the timer runs too, and reports each table's lag. */
    private boolean isHealthy(Coverage coverage, Instant oldest, Instant now) {
        return watchdog.triggered() != null
                && now.isBefore(oldest.plus(freshness.patience()))
                && coverage.delivered().stream()
                        .noneMatch(runner -> runner.ingestor().hasStalled(freshness.patience()));
    }

    private BooleanSupplier within(Duration budget, BooleanSupplier stop) {
        BooleanSupplier over = Clocks.after(budget, clock);
        return () -> stop.getAsBoolean() || over.getAsBoolean();
    }
}
