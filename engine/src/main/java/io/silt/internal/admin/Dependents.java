package io.silt.internal.admin;

import static java.util.Objects.requireNonNull;

import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.Checkpoint;
import io.silt.internal.checkpoint.OwnershipFile;
import io.silt.internal.delta.log.TransactionLog;
import io.silt.internal.delta.maintenance.Vacuum;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.Planner;
import io.silt.internal.plan.StorageLayout;
import io.silt.internal.source.table.TableSource;
import io.silt.internal.sql.Database;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StoredObject;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds out from the checkpoints who still needs which of a table's files. */
public record Dependents(Planner planner, StorageLayout layout, Database database, Clock clock) {
    /** What each stream of a table has yet to read. */
    List<Vacuum.Unread> readers(PlannedTable table) {
        return layout.checkpoints(planner.specs()).stream()
                // Silt's position is out of date there, and would hold files back for good.
                .filter(folder -> !OwnershipFile.isOnSpark(folder))
                .flatMap(folder -> unread(new Checkpoint(folder), table))
                .toList();
    }

    /** Whether each table that streams from it has started, and so will get the rows that it holds now. */
    boolean allHaveStarted(PlannedTable table) {
        return planner.readersOf(table).stream()
                .allMatch(reader -> isOnSpark(reader)
                        ? reader.delta()
                                .log()
                                .update()
                                .property(LogKeys.OWNER)
                                .orElse("")
                                .startsWith(LogKeys.SPARK_OWNER_PREFIX)
                        : unread(checkpointOf(reader), table).findAny().isPresent());
    }

    boolean isOnSpark(PlannedTable table) {
        return OwnershipFile.isOnSpark(checkpointOf(table).folder());
    }

    private static Stream<Vacuum.Unread> unread(Checkpoint reader, PlannedTable table) {
        String id = table.delta().metadata(table.delta().log().known()).id();
        return reader.latest().stream()
                .flatMap(record -> record.positions().values().stream())
                .flatMap(position -> TableSource.unread(position, id));
    }

    /** The files of an unpublished batch, and of a refresh under way. */
    List<DataFile> pendingFiles(PlannedTable table) {
        String output = table.writer() == null ? BatchRecord.QUARANTINE : BatchRecord.TABLE;
        Checkpoint checkpoint = checkpointOf(table);
        List<DataFile> files = new ArrayList<>();
        checkpoint.latest().ifPresent(record -> {
            if (table.delta()
                            .log()
                            .known()
                            .txnVersion(LogKeys.batchOf(record.query().id()))
                            .orElse(-1)
                    < record.number()) {
                files.addAll(record.pendingFiles(output));
            }
            if (record.query().rebuilding()) {
                files.addAll(
                        new TransactionLog(checkpoint.shadow(record.query()).child(output), database, clock)
                                .latest()
                                .files());
            }
        });
        return files;
    }

    /** The checkpoint of the query that writes a table. */
    Checkpoint checkpointOf(PlannedTable table) {
        return new Checkpoint(layout.checkpoint(
                requireNonNull(planner.planned(table.writtenBy()).writer()).spec()));
    }

    /** What a vacuum of a table must know of the pipeline. */
    Vacuum.Owner ownerOf(PlannedTable table) {
        Checkpoint checkpoint = checkpointOf(table);
        return new Vacuum.Owner() {
            @Override
            public Vacuum.Needs needs() {
                return new Vacuum.Needs(readers(table), pendingFiles(table));
            }

            @Override
            public Instant confirm(Instant now) {
                return checkpoint.confirm(now);
            }

            @Override
            public Optional<Location> checkpoint() {
                return table.writer() == null ? Optional.empty() : Optional.of(checkpoint.folder());
            }

            @Override
            public List<StoredObject> leftovers(List<StoredObject> listed, Instant before) {
                return listed.isEmpty() ? listed : checkpoint.leftovers(listed, before);
            }
        };
    }
}
