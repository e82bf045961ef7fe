package io.silt.internal.runtime;

import static java.util.stream.Collectors.toSet;

import io.silt.SiltException;
import io.silt.internal.admin.Maintenance;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.IngestRunner;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.execution.TableRunners;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.scheduler.Scheduler;
import io.silt.internal.util.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Runs a pipeline's tables, and commits the events that a trigger delivers. Thread-safe. */
public final class PipelineExecutor {
    private static final Duration MAINTENANCE_PAUSE = Duration.ofSeconds(10);

    private final TableRunners runners;
    private final Scheduler scheduler;
    private final Maintenance maintenance;

    PipelineExecutor(TableRunners runners, Scheduler scheduler, Maintenance maintenance) {
        this.runners = runners;
        this.scheduler = scheduler;
        this.maintenance = maintenance;
    }

    /** Runs all that is there now through every table, whatever its trigger; false if it was stopped first. */
    public boolean runAvailableNow(BooleanSupplier stop) {
        TableRunners.requireOwn(runners.all());
        return maintained(runners.all(), stop, () -> scheduler.catchUp(runners.all(), stop));
    }

    /** Runs every table on its trigger, until it is told to stop or one fails. */
    public void run(BooleanSupplier stop) {
        run(runners.all(), stop);
    }

    private void run(List<TableRunner> some, BooleanSupplier stop) {
        TableRunners.requireOwn(some);
        AtomicBoolean ended = new AtomicBoolean();
        BooleanSupplier over = () -> ended.get() || stop.getAsBoolean();
        CompletableFuture<Void> upkeep = CompletableFuture.runAsync(
                () -> {
                    while (!over.getAsBoolean()) {
                        Threads.sleepUnless(over, MAINTENANCE_PAUSE);
                        maintenance.runDue(some, over);
                    }
                },
                task -> Threads.daemon("silt-maintenance", task).start());
        try {
            scheduler.run(some, stop);
        } finally {
            ended.set(true);
            upkeep.join();
        }
        maintenance.runDue(some, stop);
    }

    // A table that keeps failing must not leave the others to decay.
    private boolean maintained(List<TableRunner> some, BooleanSupplier stop, BooleanSupplier work) {
        try {
            return work.getAsBoolean();
        } finally {
            maintenance.runDue(some, stop);
        }
    }

    /** Runs, once, every table whose trigger is due. Returns whether any did something. */
    public boolean runDue(BooleanSupplier stop) {
        return scheduler.runDue(runners.all(), stop);
    }

    /** Like {@link #runDue}, followed by the maintenance that is due. */
    public boolean runDueAndMaintain(BooleanSupplier stop) {
        return maintained(runners.all(), stop, () -> runDue(stop));
    }

    /** Does the maintenance that is due, and returns whether it got to the end. */
    public boolean maintain(BooleanSupplier stop) {
        return maintenance.runDue(runners.all(), stop);
    }

    /** Like {@link #run}, for one table. */
    public void runTable(String table, BooleanSupplier stop) {
        run(runners.withRawTables(table), stop);
    }

    /** Like {@link #runAvailableNow}, for one table. */
    public void catchUpTable(String table, BooleanSupplier stop) {
        scheduler.catchUp(runners.withRawTables(table), stop);
    }

    /** Commits a delivery whose namespace is not known, and is taken to be the connection's. */
    public boolean ingest(String hub, String partition, List<HubEvent> events) {
        return ingest(hub, null, partition, events);
    }

    /**
     * Commits events that the Functions host delivered, to every table that this hub lands in. One that fails does not
     * keep them from the others.
     *
     * @return whether any of them was new
     */
    public boolean ingest(String hub, @Nullable String namespace, String partition, List<HubEvent> events) {
        long written = 0;
        List<SiltException> failures = new ArrayList<>();
        for (IngestRunner runner : runners.deliveredTo(hub)) {
            try {
                written += runner.ingest(namespace, partition, events);
                runner.ownership().errors().clear();
            } catch (RuntimeException e) {
                failures.add(Failures.noted(runner, e));
            }
        }
        Failures.throwAny(failures);
        return written > 0;
    }

    /** After {@link #ingest}: runs the default-trigger tables that follow a hub, unless someone else is. */
    public void runDownstream(BooleanSupplier stop) {
        Set<TableRunner> following = runners.all().stream()
                .filter(runner -> runner.definition().spec().from() instanceof SourceSpec.FromEventHubs)
                .flatMap(hub -> runners.after(hub).stream())
                .collect(toSet());
        scheduler.runUntilIdle(
                runners.all().stream()
                        .filter(runner -> following.contains(runner) && runner.trigger() == TriggerSpec.Simple.DEFAULT)
                        .toList(),
                stop);
    }
}
