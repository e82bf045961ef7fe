package io.silt.internal.admin;

import static java.util.Objects.requireNonNull;

import io.silt.SiltException;
import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.Checkpoint;
import io.silt.internal.checkpoint.StateStore;
import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.execution.BatchCommitter;
import io.silt.internal.execution.BatchProgress;
import io.silt.internal.execution.BatchSizer;
import io.silt.internal.execution.Environment;
import io.silt.internal.execution.MicroBatchExecution;
import io.silt.internal.execution.QueryRunner;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.source.RowWeight;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.DamagedFileException;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;

/** What an operator can do to a query, beside running it. {@code identity} names its sources. */
public record QueryRepairs(
        MicroBatchExecution.Query query,
        BatchCommitter committer,
        Checkpoint checkpoint,
        String identity,
        Environment environment) {
    /** Sends quarantined rows through the query again, until all are done or it is told to stop. */
    public QuarantineReplay.Result replay(DeltaTable quarantine, List<String> reasons, BooleanSupplier stop) {
        BatchRecord.Query own = committer.retrying(committer::recover).query();
        // A partial refresh may have written the rows that were rejected before it.
        long superseded = own.since() == Micros.NEVER ? Micros.NEVER : own.started();
        QuarantineReplay replay = new QuarantineReplay(
                quarantine,
                superseded,
                requireNonNull(query.sources().get(QueryPlan.FROM)),
                reasons,
                environment
                        .limits()
                        .weighedBy(RowWeight.before(query.spec().steps().parse())));
        BatchSizer sizer = new BatchSizer(query);
        while (sizer.retrying(() -> committer.retrying(() -> replayPart(replay, sizer)))) {
            if (stop.getAsBoolean()) {
                throw new SiltException("Stopped before the end. Replay again for the rest.");
            }
        }
        return replay.result();
    }

    private boolean replayPart(QuarantineReplay replay, BatchSizer sizer) {
        BatchRecord record = committer.recover();
        if (record.query().rebuilding()) {
            throw new SiltException("It is being rebuilt, which takes in its quarantined rows anyway.");
        }
        Optional<QuarantineReplay.Part> part = sizer.read(maxRows -> replay.next(query.session(), now(), maxRows));
        part.ifPresent(rows -> {
            BatchProgress.Rows outcome = BatchProgress.Rows.passed(0);
            if (rows.count() > 0) {
                MicroBatchExecution.Prepared batch =
                        new MicroBatchExecution(query, record, replay.after(now())).replay(rows, sizer);
                committer.commit(record, batch.record());
                outcome = batch.rows();
            }
            replay.finish(rows, outcome.output(), outcome.totalQuarantined());
        });
        return part.isPresent();
    }

    /**
     * Writes some state tables afresh.
     *
     * @param purges whether the earlier records go too
     * @param unwanted by table, a condition on its rows, which it calls {@code state}
     */
    void rewriteState(boolean purges, BiFunction<QueryPlan, Session, Map<StateTable, String>> unwanted) {
        committer.retrying(() -> {
            BatchRecord record = committer.recover();
            if (record.query().rebuilding()) {
                throw new SiltException("It is being rebuilt. Let that finish first.");
            }
            StateStore.Batch state =
                    query.store().begin(record.state(), record.watermarkState().watermark());
            unwanted.apply(query.plan(), query.session()).forEach((table, condition) -> {
                state.add(
                        table,
                        "FROM (%s) state WHERE NOT coalesce(%s, false)"
                                .formatted(table.fold().apply(state.rows(table)), condition));
                state.clear(table);
            });
            BatchRecord next = committer.commit(
                    record,
                    record.next(
                            now(),
                            record.positions(),
                            record.watermarkState(),
                            state.store(record.watermarkState().watermark())));
            if (purges) {
                checkpoint.forgetBefore(next);
            }
            return next;
        });
    }

    /**
     * Fails if a rebuild would lose rows that exist nowhere else, unless it is forced.
     *
     * @return the time from which it must rebuild: {@code since}, or the watermark if output before that is unfinished
     */
    long checkRebuild(long since, boolean force) {
        return committer.retrying(() -> {
            query.sinks().requireReplaceable();
            Optional<BatchRecord> stored = committer.stored();
            stored.filter(record -> !force
                            && identity.contains(
                                    requireNonNull(record.query().fingerprint().get(QueryRunner.SOURCE)))
                            && checkpoint.hasState(record))
                    .flatMap(this::missingHistory)
                    .ifPresent(missing -> {
                        throw new SiltException(
                                missing
                                        + ", so a rebuild would lose their rows. Put them back, or add --force to rebuild without them.");
                    });
            long from = query.sinks().table(BatchRecord.TABLE).log().update().exists()
                    ? stored.map(record -> Math.min(
                                    since,
                                    record.query().rebuilding()
                                            ? record.query().since()
                                            : Micros.minus(
                                                    record.watermarkState().watermark(),
                                                    query.plan().lag())))
                            .orElse(since)
                    : Micros.NEVER;
            if (from != Micros.NEVER) {
                query.sinks().requireCompatible(query.plan().schema());
            }
            return from;
        });
    }

    private Optional<String> missingHistory(BatchRecord record) {
        Source.Context context = new MicroBatchExecution(query, record, now()).context();
        try {
            return query.sources().values().stream()
                    .flatMap(source -> source.missingHistory(context).stream())
                    .findFirst();
        } catch (DamagedFileException e) {
            // As with state that is gone, the rebuild is the remedy.
            return Optional.empty();
        }
    }

    /** Starts over. The following runs rebuild the table, and the one that catches up shows it to readers. */
    void restart(long since) {
        committer.retrying(() -> {
            committer.restart(since);
            return true;
        });
    }

    private Instant now() {
        return environment.clock().instant();
    }
}
