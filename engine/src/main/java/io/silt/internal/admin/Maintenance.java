package io.silt.internal.admin;

import io.silt.SiltException;
import io.silt.internal.delta.maintenance.Compaction;
import io.silt.internal.delta.maintenance.Vacuum;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.Planner;
import io.silt.internal.sql.Database;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Keeps the tables of a pipeline compact, and free of what nobody needs. It can run beside their writers. */
public final class Maintenance {
    /** How many files a vacuum of one table removed, or would remove. Its checkpoint's leftovers count as data. */
    public record Vacuumed(String table, long dataFiles, long dataBytes, long logFiles) {}

    private final Planner planner;
    private final Dependents dependents;
    private final Database database;
    private final Clock clock;
    private final Map<String, TableUpkeep> upkeeps = new HashMap<>();
    private final Lock running = new ReentrantLock();
    private int turn;

    public Maintenance(Planner planner, Dependents dependents, Database database, Clock clock) {
        this.planner = planner;
        this.dependents = dependents;
        this.database = database;
        this.clock = clock;
    }

    /** Merges all small files of one table, or of all. */
    public Map<String, Compaction.Result> optimize(@Nullable String only, BooleanSupplier stop) {
        Map<String, Compaction.Result> results = new LinkedHashMap<>();
        stored(only)
                .forEach(table -> results.put(
                        table.name(),
                        Failures.naming(table.name(), () -> newUpkeep(table).compact(true, stop))));
        return results;
    }

    /** Vacuums one table, or all, from the start. */
    public List<Vacuumed> vacuum(@Nullable String only, Vacuum.Options options, BooleanSupplier stop) {
        return stored(only).stream()
                .map(table -> Failures.naming(table.name(), () -> vacuumWhole(table, options, stop)))
                .toList();
    }

    private Vacuumed vacuumWhole(PlannedTable table, Vacuum.Options options, BooleanSupplier stop) {
        TableUpkeep upkeep = newUpkeep(table);
        if (!options.dryRun()) {
            upkeep.expire();
        }
        LongSummaryStatistics data = new LongSummaryStatistics();
        LongSummaryStatistics log = new LongSummaryStatistics();
        Vacuum vacuum = upkeep.newVacuum(new Vacuum.Options(
                options.retain(),
                options.dryRun(),
                options.listener().andThen(garbage -> (garbage.ofLog() ? log : data).accept(garbage.bytes()))));
        if (!vacuum.run(stop)) {
            throw new SiltException("Stopped before the end. The next vacuum removes the rest.");
        }
        return new Vacuumed(table.name(), data.getCount(), data.getSum(), log.getCount());
    }

    private List<PlannedTable> stored(@Nullable String only) {
        if (only != null && dependents.isOnSpark(planner.requireWritten(only))) {
            throw new SiltException(only + " runs on Spark. Use OPTIMIZE and VACUUM there.");
        }
        return (only == null ? planner.written() : List.of(planner.requireWritten(only)))
                .stream()
                        .filter(table -> !dependents.isOnSpark(table))
                        .filter(table -> Failures.naming(
                                table.name(), () -> table.delta().log().update().exists()))
                        .toList();
    }

    /**
     * Does what is due for the tables that some runners write, and goes on from where the last call stopped. A failure
     * only puts that off.
     *
     * @return whether nothing that is due was left undone: for lack of time, after a failure, or to another thread
     */
    public boolean runDue(List<TableRunner> runners, BooleanSupplier stop) {
        // A delivery must not wait for the timer's vacuum.
        if (!running.tryLock()) {
            return false;
        }
        try {
            return runInTurn(runners, stop);
        } finally {
            running.unlock();
        }
    }

    private boolean runInTurn(List<TableRunner> runners, BooleanSupplier stop) {
        List<PlannedTable> tables = new ArrayList<>(planner.written());
        // Another goes first after a call that was cut short, so that a long vacuum starves no table.
        Collections.rotate(tables, -turn);
        boolean done = true;
        for (PlannedTable table : tables) {
            for (TableRunner runner : runners) {
                if (runner.name().equals(table.writtenBy())) {
                    done &= upkeeps.computeIfAbsent(table.name(), absent -> newUpkeep(table))
                            .runDue(runner.ownership(), stop);
                }
            }
        }
        turn = done ? 0 : turn + 1;
        return done;
    }

    private TableUpkeep newUpkeep(PlannedTable table) {
        return new TableUpkeep(table, dependents, database, clock);
    }
}
