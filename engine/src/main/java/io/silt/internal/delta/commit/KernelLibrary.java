package io.silt.internal.delta.commit;

import io.delta.kernel.Operation;
import io.delta.kernel.TableManager;
import io.delta.kernel.Transaction;
import io.delta.kernel.commit.CommitFailedException;
import io.delta.kernel.commit.CommitResponse;
import io.delta.kernel.commit.Committer;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.defaults.internal.json.JsonUtils;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.KernelException;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.internal.actions.Metadata;
import io.delta.kernel.internal.files.ParsedDeltaData;
import io.delta.kernel.transaction.CreateTableTransactionBuilder;
import io.delta.kernel.transaction.DataLayoutSpec;
import io.delta.kernel.utils.CloseableIterable;
import io.silt.SiltException;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.Protocol;
import io.silt.internal.delta.protocol.Snapshot;
import io.silt.internal.delta.protocol.TableMetadata;
import io.silt.internal.util.Json;
import io.silt.internal.util.Threads;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Commits through Delta Kernel, for the tables that Standalone cannot write. Kernel checks protocol and schema. The
 * actions come from the committer, since Kernel has no {@code cdc} action, takes one {@code txn} only, and would give a
 * change feed writer version 7, which shuts out older clients.
 */
public final class KernelLibrary implements LogLibrary {
    private final LogFiles files;

    public KernelLibrary(LogFiles files) {
        this.files = files;
    }

    @Override
    public boolean commit(LogFiles.Segment log, Snapshot base, PendingCommit change, Instant now) {
        TableMetadata metadata = change.metadataAfter(base);
        Protocol protocol = metadata.hasChangeFeed() ? base.protocol().withChangeFeed() : base.protocol();
        byte[] content = Actions.of(base, protocol, change, now);
        CompletableFuture<Boolean> won = new CompletableFuture<>();
        Committer committer = (engine, ownActions, commit) -> {
            if (commit.getVersion() != base.version() + 1) {
                throw new IllegalStateException(
                        "Kernel chose version " + commit.getVersion() + " after " + base.version());
            }
            won.completeAsync(() -> files.claim(commit.getVersion(), content), Runnable::run);
            if (!Threads.await(won)) {
                throw new CommitFailedException(false, true, "The version is taken.");
            }
            return new CommitResponse(ParsedDeltaData.forFileStatus(
                    KernelFiles.status(LogFiles.commitName(commit.getVersion()), content.length)));
        };
        try {
            Engine engine = DefaultEngine.create(new KernelFiles(log));
            begin(base, protocol, metadata, committer, engine).commit(engine, CloseableIterable.emptyIterable());
        } catch (RuntimeException e) {
            // Once the committer has its answer, nothing that Kernel does afterwards changes it.
            if (!won.isDone()) {
                throw e instanceof KernelException
                        ? new SiltException("Cannot write to " + files.folder() + ": " + e.getMessage(), e)
                        : e;
            }
        }
        return Threads.await(won);
    }

    private static Transaction begin(
            Snapshot base, Protocol protocol, TableMetadata table, Committer committer, Engine engine) {
        Metadata metadata =
                Metadata.fromRow(JsonUtils.rowFromJson(Json.write(Actions.json(table)), Metadata.FULL_SCHEMA));
        if (!base.exists()) {
            CreateTableTransactionBuilder create =
                    TableManager.buildCreateTableTransaction(KernelFiles.TABLE, metadata.getSchema(), "Silt");
            if (!table.partitionColumns().isEmpty()) {
                create = create.withDataLayoutSpec(DataLayoutSpec.partitioned(
                        table.partitionColumns().stream().map(Column::new).toList()));
            }
            return create.withCommitter(committer).withMaxRetries(0).build(engine);
        }
        return TableManager.loadSnapshot(KernelFiles.TABLE)
                .atVersion(base.version())
                .withProtocolAndMetadata(
                        new io.delta.kernel.internal.actions.Protocol(
                                protocol.reader(),
                                protocol.writer(),
                                Set.copyOf(protocol.readerFeatures()),
                                Set.copyOf(protocol.writerFeatures())),
                        metadata)
                .withCommitter(committer)
                .build(engine)
                .buildUpdateTableTransaction("Silt", Operation.WRITE)
                .withMaxRetries(0)
                .build(engine);
    }
}
