package io.silt.internal.runtime;

import io.silt.internal.execution.TableRunners;
import io.silt.internal.plan.Planner;
import io.silt.internal.plan.StorageLayout;
import io.silt.internal.sql.Database;
import io.silt.internal.status.Inspection;
import io.silt.internal.status.Inspector;
import io.silt.internal.status.StatusReader;
import io.silt.internal.status.TableStatus;
import java.time.Clock;
import java.util.List;

/** Reads where a pipeline's tables stand. It writes nothing, and waits for no run. Thread-safe. */
public final class PipelineMonitor {
    private final Planner planner;
    private final TableRunners runners;
    private final StorageLayout layout;
    private final Database database;
    private final Clock clock;
    private final StatusReader statusReader;

    PipelineMonitor(Planner planner, TableRunners runners, StorageLayout layout, Database database, Clock clock) {
        this.planner = planner;
        this.runners = runners;
        this.layout = layout;
        this.database = database;
        this.clock = clock;
        this.statusReader = new StatusReader(runners, layout, database, clock);
    }

    /** Where each table stands, in the order in which the tables run. */
    public List<TableStatus> status() {
        return planner.tables().stream()
                .filter(table -> table.writer() != null)
                .map(statusReader::of)
                .toList();
    }

    /** Like {@link #status}, with the reasons. This downloads state and quarantined rows. */
    public Inspection inspect(Inspection.Depth depth) {
        return new Inspector(planner, runners, statusReader, layout, database, depth).inspect(clock.instant());
    }
}
