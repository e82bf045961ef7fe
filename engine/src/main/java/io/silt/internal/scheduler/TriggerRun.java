package io.silt.internal.scheduler;

import io.silt.SiltException;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.execution.batch.ExternalWrites;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.storage.Lease;
import io.silt.internal.util.Threads;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of some tables, up to where their sources end at its start. The tables take turns, a batch each, so that a
 * backlog flows through all layers at once. A table that fails does not stop the others.
 */
final class TriggerRun {
    private static final Logger LOG = LoggerFactory.getLogger(TriggerRun.class);

    /** Why the tables run. */
    enum Occasion {
        /** They were asked to catch up: whatever their triggers, and even if another process is at it. */
        ON_DEMAND,
        /** Their triggers have fired. A table that another process is running is left to it. */
        TRIGGERED
    }

    private final Occasion occasion;
    private final BooleanSupplier stop;
    private final Set<TableRunner> unfinished;
    private final Set<TableRunner> endFixed = new HashSet<>();
    // Those that ended without catching up, and all that follow them.
    private final Set<String> behind = new HashSet<>();
    private final Map<TableRunner, Lease> leases = new HashMap<>();
    private final Map<TableRunner, Long> leaseDeadlines = new HashMap<>();
    private final Map<TableRunner, SiltException> failures = new LinkedHashMap<>();
    private final ParallelBatches parallel = new ParallelBatches();
    private boolean progressed;

    TriggerRun(List<TableRunner> runners, Occasion occasion, BooleanSupplier stop) {
        this.unfinished = new LinkedHashSet<>(runners);
        this.occasion = occasion;
        this.stop = stop;
    }

    /** Names tables that have failed and take no part, so that those which look them up wait. */
    TriggerRun without(Collection<TableRunner> failed) {
        failed.forEach(runner -> behind.add(runner.name()));
        return this;
    }

    /** Runs until all are done or it is told to stop. */
    TriggerRun run() {
        unfinished.forEach(runner -> runner.newRun(occasion == Occasion.ON_DEMAND));
        try {
            while (!unfinished.isEmpty() && !stop.getAsBoolean()) {
                for (TableRunner runner : List.copyOf(unfinished)) {
                    if (!stop.getAsBoolean()) {
                        guarded(runner, () -> takeTurn(runner));
                    }
                }
                parallel.pause();
            }
            finishRunning();
            if (occasion == Occasion.TRIGGERED) {
                List.copyOf(unfinished).forEach(runner -> guarded(runner, () -> runner.end(false)));
            }
            return this;
        } finally {
            finishRunning();
            leases.values().forEach(Lease::close);
        }
    }

    boolean progressed() {
        return progressed;
    }

    boolean finished() {
        return unfinished.isEmpty();
    }

    /** Whether a table, or one before it, ended without catching up. */
    boolean isBehind(TableRunner runner) {
        return behind.contains(runner.name());
    }

    Map<TableRunner, SiltException> failures() {
        return failures;
    }

    private void guarded(TableRunner runner, Runnable work) {
        try {
            work.run();
        } catch (ExternalWrites.LeaseLost e) {
            release(runner);
            endFixed.remove(runner);
        } catch (RuntimeException e) {
            if (!runner.ownership().wasLostToSpark()) {
                failures.put(runner, Failures.noted(runner, e));
            }
            giveUp(runner);
        }
    }

    private void finishRunning() {
        List.copyOf(unfinished).stream()
                .filter(parallel::isRunning)
                .forEach(runner -> guarded(
                        runner, () -> parallel.result(runner, true).ifPresent(committed -> after(runner, committed))));
    }

    private void takeTurn(TableRunner runner) {
        if (parallel.isRunning(runner)) {
            parallel.result(runner, false).ifPresent(committed -> after(runner, committed));
            return;
        }
        if (!runner.ownership().isOpen()) {
            // A table on Spark is never waited for, so those that look it up go on.
            if (runner.ownership().wasOnSpark()) {
                unfinished.remove(runner);
                release(runner);
            } else {
                giveUp(runner);
            }
            return;
        }
        // A row that is joined before its lookup has caught up would keep the stale value for good.
        if (waitsFor(runner.definition().lookups())) {
            return;
        }
        boolean last = !waitsFor(runner.definition().streams().values());
        if (!leases.containsKey(runner)) {
            if (occasion == Occasion.TRIGGERED && !runner.mayHaveWork()) {
                runner.ownership().errors().clear();
                finishIf(last, runner);
                return;
            }
            if (lacksLookup(runner)) {
                giveUp(runner);
                return;
            }
            Optional<Lease> lease = occasion == Occasion.ON_DEMAND ? awaitLease(runner) : runner.tryLease();
            if (lease.isEmpty()) {
                if (occasion == Occasion.TRIGGERED) {
                    giveUp(runner);
                }
                return;
            }
            leases.put(runner, lease.get());
            runner.begin();
        }
        if (last && endFixed.add(runner)) {
            if (occasion == Occasion.ON_DEMAND) {
                runner.fixEnd();
            } else {
                runner.fixEndUnasked();
            }
        }
        parallel.runBatch(runner, last).ifPresent(committed -> after(runner, committed));
    }

    private void after(TableRunner runner, boolean committed) {
        runner.ownership().errors().clear();
        progressed |= committed;
        finishIf((endFixed.contains(runner) && !committed) || (committed && takesOneBatch(runner)), runner);
    }

    private boolean lacksLookup(TableRunner runner) {
        Optional<String> lacking = runner.definition().lookups().stream()
                .map(PlannedTable::writtenBy)
                .filter(behind::contains)
                .findFirst()
                .or(runner::emptyLookup);
        if (lacking.isPresent() && occasion == Occasion.ON_DEMAND) {
            throw new SiltException("It waits for its lookup " + lacking.get() + " to catch up.");
        }
        return lacking.isPresent();
    }

    // As in Spark, a cap on an interval trigger limits the rate, and not just the size of a batch.
    private boolean takesOneBatch(TableRunner runner) {
        return occasion == Occasion.TRIGGERED
                && runner.trigger() instanceof TriggerSpec.Every
                && runner.definition().spec().from() instanceof SourceSpec.FromFiles files
                && files.maxFilesPerTrigger() != null;
    }

    private boolean waitsFor(Collection<PlannedTable> tables) {
        return tables.stream()
                .anyMatch(table ->
                        unfinished.stream().anyMatch(runner -> runner.name().equals(table.writtenBy())));
    }

    /** Empty if the table is to ask again on its next turn, so that the others go on meanwhile. */
    private Optional<Lease> awaitLease(TableRunner runner) {
        Optional<Lease> lease = runner.tryLease();
        if (lease.isEmpty() && !leaseDeadlines.containsKey(runner)) {
            LOG.info("{}: waiting for another process that is running it.", runner.name());
        }
        while (lease.isEmpty() && !stop.getAsBoolean()) {
            long deadline = leaseDeadlines.computeIfAbsent(
                    runner, absent -> System.nanoTime() + ExternalWrites.LEASE_PATIENCE.toNanos());
            Threads.sleep(ExternalWrites.LEASE_POLL);
            if (System.nanoTime() - deadline > 0) {
                // For a Delta table, going on without it can waste work, but the checkpoint keeps the result right.
                return runner.definition().spec().output().writesExternally()
                        ? Optional.empty()
                        : Optional.of(() -> {});
            }
            lease = runner.tryLease();
        }
        return lease;
    }

    private void finishIf(boolean done, TableRunner runner) {
        if (done) {
            runner.end(true);
            finish(runner);
        }
    }

    private void giveUp(TableRunner runner) {
        behind.add(runner.name());
        finish(runner);
    }

    private void finish(TableRunner runner) {
        if (runner.definition().streams().values().stream().anyMatch(input -> behind.contains(input.writtenBy()))) {
            behind.add(runner.name());
        }
        unfinished.remove(runner);
        release(runner);
    }

    private void release(TableRunner runner) {
        Optional.ofNullable(leases.remove(runner)).ifPresent(Lease::close);
    }
}
