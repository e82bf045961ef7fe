package io.silt.internal.scheduler;

import io.silt.SiltException;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.Stage;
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
import java.util.function.Supplier;

/** Runs tables on their triggers. Thread-safe: one run at a time has the stages. */
public final class Scheduler {

    private static final Duration SHORTEST_PAUSE = Duration.ofMillis(25);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    private final ReentrantLock running = new ReentrantLock(true);
    private final AtomicBoolean asked = new AtomicBoolean();

    /** Has the stages to itself for some work. */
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

    /** Runs the stages to the present end of their input; false if it was stopped first. */
    public boolean catchUp(List<Stage> stages, BooleanSupplier stop) {
        Drain drain = exclusively(() -> new Drain(stages, Drain.Occasion.ON_DEMAND, stop).run());
        Failures.throwAny(drain.failures().values());
        return drain.finished();
    }

    /** Runs those of the stages whose trigger is due, once. Returns whether any did something. */
    public boolean runDue(List<Stage> stages, BooleanSupplier stop) {
        return exclusively(() -> {
            Map<Stage, SiltException> failures = new LinkedHashMap<>();
            Drain drain = new Drain(
                            stages.stream()
                                    .filter(stage -> isDue(stage, failures))
                                    .toList(),
                            Drain.Occasion.TRIGGERED,
                            stop)
                    .run();
            failures.putAll(drain.failures());
            Failures.throwAny(failures.values());
            return drain.progressed();
        });
    }

    /** Whether a stage is to run on its trigger now. If that cannot be found out, it adds to the failures. */
    static boolean isDue(Stage stage, Map<Stage, SiltException> failures) {
        try {
            return stage.trigger() != TriggerSpec.Simple.AVAILABLE_NOW
                    && stage.gate().isOpen()
                    && stage.isDue();
        } catch (RuntimeException e) {
            if (!stage.gate().wasLostToSpark()) {
                failures.put(stage, Failures.noted(stage, e));
            }
            return false;
        }
    }

    /** Runs the stages until they have nothing to do, unless another thread is at it; that one then looks again. */
    public void advance(List<Stage> stages, BooleanSupplier stop) {
        asked.set(true);
        while (asked.get() && !stop.getAsBoolean() && running.tryLock()) {
            try {
                asked.set(false);
                // Another process that found the lease taken has left its rows to this one.
                if (runDue(stages, stop)) {
                    asked.set(true);
                }
            } finally {
                running.unlock();
            }
        }
    }

    /**
     * Runs every stage on its trigger until it is told to stop, and tries those that fail again. With nothing but
     * availableNow stages, it runs them once. A query of the Java API ends with any failure but an outage.
     */
    public void run(List<Stage> stages, BooleanSupplier stop) {
        if (stages.stream().allMatch(stage -> stage.trigger() == TriggerSpec.Simple.AVAILABLE_NOW)) {
            catchUp(stages, stop);
            return;
        }
        // A query in Java has a caller who waits to hear of its failure.
        boolean awaited = stages.stream()
                .allMatch(stage -> stage.definition().spec().origin().file() == null);
        LiveRun run = new LiveRun(stages, failure -> awaited && !Failures.isOutage(failure), stop);
        Duration pause = SHORTEST_PAUSE;
        while (!stop.getAsBoolean()) {
            long start = System.nanoTime();
            if (exclusively(run::round)) {
                pause = SHORTEST_PAUSE;
            } else {
                Threads.sleepUnless(stop, pause);
                pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
            }
            Duration pace = exclusively(
                    () -> Collections.max(stages.stream().map(Stage::pace).toList()));
            Threads.sleepUnless(stop, pace.minusNanos(System.nanoTime() - start));
        }
    }
}
