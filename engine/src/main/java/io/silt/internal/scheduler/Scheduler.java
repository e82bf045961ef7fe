package io.silt.internal.scheduler;

import io.silt.SiltException;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.util.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Runs tables on their triggers. Thread-safe: one run at a time has the tables. */
public final class Scheduler {

    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(25);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    /**
     * How a run of the tables that were due went.
     *
     * @param progressed whether any did something
     * @param caughtUp false if one was paused, left to another process, or stopped before its end
     */
    public record Outcome(boolean progressed, boolean caughtUp) {}

    private final ReentrantLock running = new ReentrantLock(true);
    private final AtomicBoolean asked = new AtomicBoolean();

    /** Has the tables to itself for some work. */
    public <T> T exclusively(Supplier<T> work) {
        running.lock();
        try {
            return work.get();
        } finally {
            running.unlock();
        }
    }

    public void exclusively(Runnable work) {
        exclusively(() -> {
            work.run();
            return true;
        });
    }

    /** Runs the tables to the present end of their input; false if it was stopped first. */
    public boolean catchUp(List<TableRunner> runners, BooleanSupplier stop) {
        TriggerRun run = exclusively(() -> new TriggerRun(runners, TriggerRun.Occasion.ON_DEMAND, stop).run());
        Failures.throwAny(run.failures().values());
        return run.finished();
    }

    /** Runs those of the tables whose trigger is due, once. */
    public Outcome runDue(List<TableRunner> runners, BooleanSupplier stop) {
        return exclusively(() -> {
            Map<TableRunner, SiltException> failures = new LinkedHashMap<>();
            TriggerRun run = new TriggerRun(
                            runners.stream()
                                    .filter(runner -> fireTrigger(runner, failures))
                                    .toList(),
                            TriggerRun.Occasion.TRIGGERED,
                            stop)
                    .run();
            failures.putAll(run.failures());
            Failures.throwAny(failures.values());
            return new Outcome(
                    run.progressed(),
                    run.finished()
                            && runners.stream()
                                    .noneMatch(runner -> run.isBehind(runner)
                                            || runner.ownership().wasPaused()));
        });
    }

    /** Fires a table's trigger if its time has come. If that cannot be found out, it adds to the failures. */
    static boolean fireTrigger(TableRunner runner, Map<TableRunner, SiltException> failures) {
        try {
            return runner.trigger() != TriggerSpec.Simple.AVAILABLE_NOW
                    && runner.ownership().isOpen()
                    && runner.fireTrigger();
        } catch (RuntimeException e) {
            if (!runner.ownership().wasLostToSpark()) {
                failures.put(runner, Failures.noted(runner, e));
            }
            return false;
        }
    }

    /**
     * Runs the tables until they have nothing to do, unless another thread is at it; that one then looks again.
     *
     * @param putOff picks tables to leave out, and is asked again whenever the others have moved on
     * @return whether this call saw the others catch up
     */
    public boolean runUntilIdle(List<TableRunner> runners, Predicate<TableRunner> putOff, BooleanSupplier stop) {
        boolean caughtUp = false;
        asked.set(true);
        while (asked.get() && !stop.getAsBoolean() && running.tryLock()) {
            try {
                asked.set(false);
                Outcome outcome =
                        runDue(runners.stream().filter(putOff.negate()).toList(), stop);
                caughtUp = outcome.caughtUp();
                // Another process that found the lease taken has left its rows to this one.
                if (outcome.progressed()) {
                    asked.set(true);
                }
            } finally {
                running.unlock();
            }
        }
        return caughtUp;
    }

    /**
     * Runs every table on its trigger until it is told to stop, and tries those that fail again. With nothing but
     * availableNow tables, it runs them once. A query of the Java API ends with any failure but an outage.
     */
    public void run(List<TableRunner> runners, BooleanSupplier stop) {
        if (runners.stream().allMatch(runner -> runner.trigger() == TriggerSpec.Simple.AVAILABLE_NOW)) {
            catchUp(runners, stop);
            return;
        }
        // A query in Java has a caller who waits to hear of its failure.
        boolean awaited = runners.stream()
                .allMatch(runner -> runner.definition().spec().origin().file() == null);
        LiveRun run = new LiveRun(runners, failure -> awaited && !Failures.isOutage(failure), stop);
        Duration pause = SHORTEST_PAUSE;
        while (!stop.getAsBoolean()) {
            long start = System.nanoTime();
            if (exclusively(run::round)) {
                pause = SHORTEST_PAUSE;
            } else {
                Threads.sleepUnless(stop, pause);
                pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
            }
            Duration pace = exclusively(() ->
                    Collections.max(runners.stream().map(TableRunner::pace).toList()));
            Threads.sleepUnless(stop, pace.minusNanos(System.nanoTime() - start));
        }
    }
}
