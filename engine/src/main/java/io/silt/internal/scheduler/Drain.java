package io.silt.internal.scheduler;

import io.silt.SiltException;
import io.silt.internal.execution.Deliveries;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.Stage;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.storage.Lease;
import io.silt.internal.util.Threads;
import java.time.Duration;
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
public final class Drain {
    private static final Logger LOG = LoggerFactory.getLogger(Drain.class);
    // Longer than the lease of a killed process lasts.
    public static final Duration LEASE_PATIENCE = Duration.ofSeconds(20);
    public static final Duration LEASE_POLL = Duration.ofMillis(200);

    /** Why the tables run. */
    enum Occasion {
        /** They were asked to catch up: whatever their triggers, and even if another process is at it. */
        ON_DEMAND,
        /** Their triggers have fired. A table that another process is running is left to it. */
        TRIGGERED
    }

    private final Occasion occasion;
    private final BooleanSupplier stop;
    private final Set<Stage> unfinished;
    private final Set<Stage> endFixed = new HashSet<>();
    // Those that ended without catching up, and all that follow them.
    private final Set<String> behind = new HashSet<>();
    private final Map<Stage, Lease> leases = new HashMap<>();
    private final Map<Stage, Long> leaseDeadlines = new HashMap<>();
    private final Map<Stage, SiltException> failures = new LinkedHashMap<>();
    private final Overlap overlap = new Overlap();
    private boolean progressed;

    Drain(List<Stage> stages, Occasion occasion, BooleanSupplier stop) {
        this.unfinished = new LinkedHashSet<>(stages);
        this.occasion = occasion;
        this.stop = stop;
    }

    /** Names tables that have failed and take no part, so that those which look them up wait. */
    Drain without(Collection<Stage> failed) {
        failed.forEach(stage -> behind.add(stage.name()));
        return this;
    }

    /** Runs until all are done or it is told to stop. */
    Drain run() {
        try {
            while (!unfinished.isEmpty() && !stop.getAsBoolean()) {
                for (Stage stage : List.copyOf(unfinished)) {
                    if (!stop.getAsBoolean()) {
                        guarded(stage, () -> takeTurn(stage));
                    }
                }
                overlap.pause();
            }
            finishRunning();
            if (occasion == Occasion.TRIGGERED) {
                List.copyOf(unfinished).forEach(stage -> guarded(stage, () -> stage.end(false)));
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
    boolean isBehind(Stage stage) {
        return behind.contains(stage.name());
    }

    Map<Stage, SiltException> failures() {
        return failures;
    }

    private void guarded(Stage stage, Runnable work) {
        try {
            work.run();
        } catch (Deliveries.LeaseLost e) {
            release(stage);
            endFixed.remove(stage);
        } catch (RuntimeException e) {
            if (!stage.gate().wasLostToSpark()) {
                failures.put(stage, Failures.noted(stage, e));
            }
            giveUp(stage);
        }
    }

    private void finishRunning() {
        List.copyOf(unfinished).stream()
                .filter(overlap::isRunning)
                .forEach(stage ->
                        guarded(stage, () -> overlap.result(stage, true).ifPresent(stepped -> after(stage, stepped))));
    }

    private void takeTurn(Stage stage) {
        if (overlap.isRunning(stage)) {
            overlap.result(stage, false).ifPresent(stepped -> after(stage, stepped));
            return;
        }
        if (!stage.gate().isOpen()) {
            // A table on Spark is never waited for, so those that look it up go on.
            if (stage.gate().wasOnSpark()) {
                unfinished.remove(stage);
                release(stage);
            } else {
                giveUp(stage);
            }
            return;
        }
        // A row that is joined before its lookup has caught up would keep the stale value for good.
        if (waitsFor(stage.definition().lookups())) {
            return;
        }
        boolean last = !waitsFor(stage.definition().streams().values());
        if (!leases.containsKey(stage)) {
            if (occasion == Occasion.TRIGGERED && !stage.mayHaveWork()) {
                stage.gate().errors().clear();
                finishIf(last, stage);
                return;
            }
            if (lacksLookup(stage)) {
                giveUp(stage);
                return;
            }
            Optional<Lease> lease = occasion == Occasion.ON_DEMAND ? awaitLease(stage) : stage.tryLease();
            if (lease.isEmpty()) {
                if (occasion == Occasion.TRIGGERED) {
                    giveUp(stage);
                }
                return;
            }
            leases.put(stage, lease.get());
            stage.begin();
        }
        if (last && endFixed.add(stage)) {
            stage.fixEnd();
        }
        overlap.step(stage, last).ifPresent(stepped -> after(stage, stepped));
    }

    private void after(Stage stage, boolean stepped) {
        stage.gate().errors().clear();
        progressed |= stepped;
        finishIf((endFixed.contains(stage) && !stepped) || (stepped && takesOneBatch(stage)), stage);
    }

    private boolean lacksLookup(Stage stage) {
        Optional<String> lacking = stage.definition().lookups().stream()
                .map(PlannedTable::writtenBy)
                .filter(behind::contains)
                .findFirst()
                .or(stage::emptyLookup);
        if (lacking.isPresent() && occasion == Occasion.ON_DEMAND) {
            throw new SiltException("It waits for its lookup " + lacking.get() + " to catch up.");
        }
        return lacking.isPresent();
    }

    // As in Spark, a cap on an interval trigger limits the rate, and not just the size of a batch.
    private boolean takesOneBatch(Stage stage) {
        return occasion == Occasion.TRIGGERED
                && stage.trigger() instanceof TriggerSpec.Every
                && stage.definition().spec().from() instanceof SourceSpec.FromFiles files
                && files.maxFilesPerTrigger() != null;
    }

    private boolean waitsFor(Collection<PlannedTable> tables) {
        return tables.stream()
                .anyMatch(table ->
                        unfinished.stream().anyMatch(stage -> stage.name().equals(table.writtenBy())));
    }

    /** Empty if the table is to ask again on its next turn, so that the others go on meanwhile. */
    private Optional<Lease> awaitLease(Stage stage) {
        Optional<Lease> lease = stage.tryLease();
        if (lease.isEmpty() && !leaseDeadlines.containsKey(stage)) {
            LOG.info("{}: waiting for another process that is running it.", stage.name());
        }
        while (lease.isEmpty() && !stop.getAsBoolean()) {
            long deadline =
                    leaseDeadlines.computeIfAbsent(stage, absent -> System.nanoTime() + LEASE_PATIENCE.toNanos());
            Threads.sleep(LEASE_POLL);
            if (System.nanoTime() - deadline > 0) {
                // For a Delta table, going on without it can waste work, but the checkpoint keeps the result right.
                return stage.needsLease() ? Optional.empty() : Optional.of(() -> {});
            }
            lease = stage.tryLease();
        }
        return lease;
    }

    private void finishIf(boolean done, Stage stage) {
        if (done) {
            stage.end(true);
            finish(stage);
        }
    }

    private void giveUp(Stage stage) {
        behind.add(stage.name());
        finish(stage);
    }

    private void finish(Stage stage) {
        if (stage.definition().streams().values().stream().anyMatch(input -> behind.contains(input.writtenBy()))) {
            behind.add(stage.name());
        }
        unfinished.remove(stage);
        release(stage);
    }

    private void release(Stage stage) {
        Optional.ofNullable(leases.remove(stage)).ifPresent(Lease::close);
    }
}
