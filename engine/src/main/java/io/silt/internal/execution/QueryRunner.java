package io.silt.internal.execution;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.silt.SiltException;
import io.silt.internal.admin.QueryRepairs;
import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.Checkpoint;
import io.silt.internal.checkpoint.StateStore;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.pipeline.CronTrigger;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.Lease;
import io.silt.internal.storage.StorageException;
import io.silt.internal.util.Clocks;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The streaming query of one table. */
public final class QueryRunner implements TableRunner {
    private static final Logger LOG = LoggerFactory.getLogger(QueryRunner.class);
    public static final String SOURCE = "the source";

    /**
     * What a query reads.
     *
     * @param upstream the stages that write its input tables; null if one is written by something else
     * @param lookups the stages that write the tables it looks up
     */
    record Inputs(
            Map<String, Source> sources,
            String identity,
            @Nullable List<TableRunner> upstream,
            List<TableRunner> lookups) {}

    private final PlannedTable.Writer definition;
    private final Inputs inputs;
    private final Checkpoint checkpoint;
    private final MicroBatchExecution.Query query;
    private final BatchCommitter committer;
    private final BatchSizer sizer;
    private final IdleWatermark idleWatermark;
    private final TableOwnership ownership;
    private final Environment environment;
    private boolean endFixed;
    private long lastBatchRows;
    private Instant lastRun = Instant.EPOCH;

    QueryRunner(
            PlannedTable.Writer definition,
            Inputs inputs,
            Checkpoint checkpoint,
            QuerySinks sinks,
            Session session,
            Environment environment) {
        this.definition = definition;
        this.inputs = inputs;
        this.checkpoint = checkpoint;
        this.ownership = new TableOwnership(checkpoint.folder(), environment);
        this.environment = environment;
        QueryPlan plan = requireNonNull(definition.plan());
        this.query = new MicroBatchExecution.Query(
                definition.spec(),
                plan,
                inputs.sources(),
                sinks,
                new StateStore(session, checkpoint.folder()),
                session);
        Map<String, String> fingerprint = new TreeMap<>(plan.fingerprint());
        fingerprint.put(SOURCE, inputs.identity());
        this.committer =
                new BatchCommitter(checkpoint, sinks, plan.schema(), fingerprint, session, environment.clock());
        this.sizer = new BatchSizer(query);
        this.idleWatermark = new IdleWatermark(definition.spec(), plan);
    }

    @Override
    public PlannedTable.Writer definition() {
        return definition;
    }

    @Override
    public TableOwnership ownership() {
        return ownership;
    }

    public QueryRepairs repairs() {
        return new QueryRepairs(query, committer, checkpoint, inputs.identity(), environment);
    }

    public DeltaTable table() {
        return query.sinks().table(BatchRecord.TABLE);
    }

    private BatchRecord current() {
        return committer.known().orElseGet(committer::recover);
    }

    @Override
    public boolean mayHaveWork() {
        // A record that is out of date is only behind, so it cannot hide new input.
        return committer.retrying(() -> committer
                .known()
                .map(record -> record.query().rebuilding()
                        || committer.owesDelivery()
                        || idleWatermark.isWorthALook(record, now())
                        || !hasRead(record))
                .orElse(true));
    }

    private boolean hasRead(BatchRecord record) {
        Source.Context context = new MicroBatchExecution(query, record, now()).context();
        return inputs.sources().entrySet().stream()
                .allMatch(
                        source -> source.getValue().isDrained(record.positions().get(source.getKey()), context));
    }

    @Override
    public boolean isDue() {
        if (trigger() instanceof TriggerSpec.Simple) {
            return true;
        }
        if (!trigger().isDue(lastRun, now())
                && !committer.known().map(BatchRecord::midRun).orElse(true)
                && !committer.retrying(committer::owesDelivery)) {
            return false;
        }
        BatchRecord record = committer.retrying(committer::recover);
        boolean due = record.midRun()
                || committer.retrying(committer::owesDelivery)
                || (record.positions().isEmpty() && trigger() instanceof TriggerSpec.Every)
                || trigger().isDue(Micros.toInstant(record.time()), now());
        if (due) {
            lastRun = now();
            // Stored, so that a cold instance neither repeats an empty run nor drops one that crashed.
            if (trigger() instanceof CronTrigger) {
                noteMidRun(true);
            }
        }
        return due;
    }

    @Override
    public Optional<Lease> tryLease() {
        return committer.tryLease();
    }

    @Override
    public Optional<String> emptyLookup() {
        return inputs.lookups().stream()
                .filter(lookup -> !lookup.hasStarted())
                .map(TableRunner::name)
                .findFirst();
    }

    @Override
    public boolean hasStarted() {
        if (ownership.isOnSpark()) {
            return table().log().update().exists();
        }
        return upstream().stream().allMatch(TableRunner::hasStarted)
                && committer.retrying(() -> {
                    BatchRecord record = committer
                            .known()
                            .filter(known -> !known.positions().isEmpty())
                            .orElseGet(committer::recover);
                    return record.query().rebuilding() || !record.positions().isEmpty() || hasRead(record);
                });
    }

    @Override
    public void begin() {
        endFixed = false;
        inputs.sources().values().forEach(Source::releaseEnd);
        committer.retrying(committer::recover);
    }

    @Override
    public void fixEnd() {
        inputs.sources().values().forEach(Source::fixEnd);
        endFixed = true;
    }

    @Override
    public boolean runBatch() {
        return sizer.retrying(this::tryStep);
    }

    private boolean tryStep() {
        return committer.retrying(() -> {
            BatchRecord record = withSoundWatermark(current());
            committer.deliver();
            if (record.query().rebuilding()
                    && upstream().stream()
                            .anyMatch(runner -> runner instanceof QueryRunner other && other.isRebuilding())) {
                return false;
            }
            long start = System.nanoTime();
            MicroBatchExecution batch = new MicroBatchExecution(query, record, now());
            long needed = query.plan()
                    .rebuildRange()
                    .map(range -> range.inputSince(record.query().since()))
                    .orElse(Micros.NEVER);
            inputs.sources()
                    .forEach((input, source) ->
                            query.plan().sourceEventTime(input).ifPresent(column -> source.maySkip(column, needed)));
            Map<String, Source.Batch> read = sizer.read(batch::read);
            if (!read.isEmpty()) {
                commit(record, sizer.prepare(batch, read), start, read.values());
                return true;
            }
            if (endFixed && definition.spec().from() instanceof SourceSpec.Union && release(record, batch, start)) {
                return true;
            }
            if (endFixed && record.query().rebuilding()) {
                committer.commit(record, query.sinks().takeOver(record, query.plan(), now()));
                return true;
            }
            return endFixed && idleWatermark.isWorthALook(record, now()) && followClock(record, start);
        });
    }

    private BatchRecord withSoundWatermark(BatchRecord record) {
        OptionalLong safe = new RunawayWatermark(definition).earliestSafe(record, table(), now());
        if (safe.isEmpty()) {
            return record;
        }
        BatchRecord setBack = committer.commit(
                record,
                record.next(
                        now(),
                        record.positions(),
                        record.watermarkState().setBackTo(safe.getAsLong()),
                        record.state()));
        LOG.warn(
                "{}: its watermark had followed a wrong clock to {}, and is set back to {}. Rows before that are late; silt refresh takes them in.",
                name(),
                Micros.toInstant(record.watermarkState().watermark()),
                Micros.toInstant(safe.getAsLong()));
        return setBack;
    }

    /** A source that held the watermark back may have turned out to have nothing more. */
    private boolean release(BatchRecord record, MicroBatchExecution batch, long start) {
        if (record.positions().isEmpty()) {
            return false;
        }
        MicroBatchExecution.Prepared prepared = batch.prepare(Map.of(), Micros.NEVER);
        boolean moved = prepared.record().watermarkState().hold()
                        > record.watermarkState().hold()
                || prepared.record().watermarkState().watermark()
                        > record.watermarkState().watermark();
        if (moved) {
            commit(record, prepared, start, List.of());
        }
        return moved;
    }

    @Override
    public long lastBatchRows() {
        return lastBatchRows;
    }

    private List<TableRunner> upstream() {
        return requireNonNullElse(inputs.upstream(), List.of());
    }

    private boolean isRebuilding() {
        return !ownership.isOnSpark()
                && committer.retrying(committer::recover).query().rebuilding();
    }

    private void commit(
            BatchRecord previous, MicroBatchExecution.Prepared batch, long start, Collection<Source.Batch> read) {
        lastBatchRows = batch.rows().input();
        long prepared = System.nanoTime();
        BatchRecord record = committer.commit(
                previous,
                batch.record()
                        .measured(
                                batch.rows().input(),
                                batch.rows().output(),
                                batch.rows().filtered(),
                                batch.rows().rescued(),
                                prepared - start));
        long end = System.nanoTime();
        Instant time = Micros.toInstant(record.time());
        Instant waitingSince = read.stream()
                .map(Source.Batch::waitingSince)
                .min(Comparator.naturalOrder())
                .orElse(time);
        long watermark = record.watermarkState().watermark();
        environment
                .listener()
                .accept(new BatchProgress(
                        name(),
                        record.number(),
                        new BatchProgress.Timing(
                                time,
                                Duration.ofNanos(end - start),
                                Duration.ofNanos(end - prepared),
                                BatchProgress.waited(waitingSince, time)),
                        batch.rows(),
                        watermark == Micros.NEVER ? null : Micros.toInstant(watermark),
                        read.stream().mapToDouble(Source.Batch::done).min().orElse(1)));
    }

    /** Notes when the input was first found drained, and moves the watermark once it has stayed so. */
    private boolean followClock(BatchRecord record, long start) {
        Instant finding = now();
        idleWatermark.lookedAt(finding);
        boolean drained = confirmDrained(record);
        Long noted = record.watermarkState().drainedSince();
        Long since = noted == null || Clocks.isInFuture(Micros.toInstant(noted), finding) ? null : noted;
        if (drained ? since == null : noted != null) {
            committer.commit(
                    record,
                    record.next(
                            finding,
                            record.positions(),
                            record.watermarkState().drainedSince(drained ? Micros.of(finding) : null),
                            record.state()));
        }
        if (!drained || since == null || !idleWatermark.hasLasted(since, finding)) {
            return false;
        }
        Instant confirmed = checkpoint.confirm(finding);
        if (!idleWatermark.hasLasted(since, confirmed)) {
            return false;
        }
        MicroBatchExecution.Prepared batch =
                new MicroBatchExecution(query, record, confirmed).prepare(Map.of(), Micros.of(confirmed));
        boolean moved = batch.record().watermarkState().watermark()
                > record.watermarkState().watermark();
        if (moved) {
            commit(record, batch, start, List.of());
        }
        return moved;
    }

    private boolean confirmDrained(BatchRecord record) {
        try {
            // From the source down: whatever passed a table before it was asked shows up in the next.
            return inputs.upstream() != null && upstream().stream().allMatch(TableRunner::isDrained) && hasRead(record);
        } catch (StorageException e) {
            throw e;
        } catch (SiltException e) {
            LOG.warn(
                    "{}: the watermark waits, since the source cannot confirm that it is idle: {}",
                    name(),
                    e.getMessage());
            return false;
        }
    }

    @Override
    public boolean isDrained() {
        return inputs.upstream() != null
                && !ownership.isOnSpark()
                && upstream().stream().allMatch(TableRunner::isDrained)
                && committer.retrying(() -> {
                    BatchRecord record = committer.recover();
                    return !record.query().rebuilding()
                            && hasRead(record)
                            && !query.plan().withholdsRows(record.state().keySet());
                });
    }

    @Override
    public void end(boolean complete) {
        if (!(trigger() instanceof TriggerSpec.Simple)) {
            lastRun = complete ? lastRun : Instant.EPOCH;
            noteMidRun(!complete);
        }
    }

    private void noteMidRun(boolean underWay) {
        // No record may follow one that is undelivered, and this process may not hold the lease.
        committer.retrying(() -> current().midRun() == underWay || committer.owesDelivery()
                ? current()
                : committer.commit(current(), current().next(now()).midRun(underWay)));
    }

    @Override
    public boolean verifyStored() {
        return committer.retrying(() -> committer
                .verify()
                .map(record -> {
                    inputs.sources()
                            .forEach((input, source) ->
                                    source.verify(record.positions().get(input)));
                    return true;
                })
                .orElse(false));
    }

    private Instant now() {
        return environment.clock().instant();
    }

    @Override
    public void close() {
        inputs.sources().values().forEach(Source::close);
        query.sinks().close();
        query.session().close();
    }
}
