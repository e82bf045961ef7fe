package io.silt.internal.delta.commit;

import io.delta.standalone.CommitResult;
import io.delta.standalone.DeltaLog;
import io.delta.standalone.Operation;
import io.delta.standalone.actions.Action;
import io.delta.standalone.actions.AddFile;
import io.delta.standalone.actions.Metadata;
import io.delta.standalone.actions.RemoveFile;
import io.delta.standalone.actions.SetTransaction;
import io.delta.standalone.types.DataType;
import io.delta.standalone.types.StructType;
import io.silt.SiltException;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.Snapshot;
import io.silt.internal.delta.protocol.TableMetadata;
import io.silt.internal.util.Json;
import io.silt.internal.util.Threads;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Commits through Delta Standalone, which is shown the log only up to the checked version. */
public final class StandaloneWriter implements CommitWriter {
    private static final String CHECKPOINTING = "io.delta.standalone.checkpointing.enabled";

    static {
        StandaloneLogging.omitInfo();
    }

    private final StandaloneContext context;
    private @Nullable DeltaLog deltaLog;

    public StandaloneWriter(LogFiles files) {
        context = new StandaloneContext(files);
        context.setBoolean(CHECKPOINTING, false);
    }

    @Override
    public boolean commit(LogFiles.Segment log, Snapshot base, PendingCommit change, Instant now) {
        context.show(log, change.commitInfo(base.version(), now));
        try {
            Threads.withOwnClassLoader(() -> run(actions(change, now)));
            return true;
        } catch (StandaloneLogStore.VersionTaken e) {
            return false;
        } catch (RuntimeException e) {
            // Standalone reads the log again after writing; a failure there does not undo the commit.
            if (context.visible().version() > log.version()) {
                return true;
            }
            throw e;
        }
    }

    // Standalone throws checked exceptions undeclared.
    private CommitResult run(List<Action> actions) {
        try {
            if (deltaLog == null) {
                deltaLog = DeltaLog.forTable(context, StandaloneContext.TABLE);
            }
            return deltaLog.startTransaction().commit(actions, new Operation(Operation.Name.WRITE), "Silt");
        } catch (SiltException | StandaloneLogStore.VersionTaken e) {
            throw e;
        } catch (Exception e) {
            deltaLog = null;
            throw new SiltException("Cannot write to " + context.files().folder() + ": " + e.getMessage(), e);
        }
    }

    private static List<Action> actions(PendingCommit change, Instant now) {
        List<Action> actions = new ArrayList<>();
        TableMetadata metadata = change.metadata();
        if (metadata != null) {
            actions.add(Metadata.builder()
                    .id(metadata.id())
                    .name(metadata.name())
                    .description(metadata.description())
                    .schema((StructType) DataType.fromJson(metadata.schemaJson()))
                    .partitionColumns(metadata.partitionColumns())
                    .configuration(metadata.properties())
                    .createdTime(metadata.created())
                    .build());
        }
        // Without a time of last update, no engine ever expires a txn action.
        change.txnVersions().forEach((id, version) -> actions.add(new SetTransaction(id, version, Optional.empty())));
        boolean dataChange = change.kind().changesData();
        change.removed()
                .forEach(file -> actions.add(new RemoveFile(
                        file.path(),
                        Optional.of(now.toEpochMilli()),
                        dataChange,
                        true,
                        file.partition(),
                        Optional.of(file.size()),
                        null)));
        change.added().forEach(file -> actions.add(add(file, dataChange)));
        return actions;
    }

    private static AddFile add(DataFile file, boolean dataChange) {
        // Standalone pastes the statistics into the log as raw JSON, where a string belongs.
        String stats = file.stats() == null ? null : Json.write(file.stats());
        return new AddFile(file.path(), file.partition(), file.size(), file.modified(), dataChange, stats, null);
    }
}
