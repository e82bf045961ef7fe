package io.silt.internal.execution;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.silt.SiltException;
import io.silt.internal.admin.Repairs;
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
public final class QueryStage implements Stage {
    private static final Logger LOG = LoggerFactory.getLogger(QueryStage.class);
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
            @Nullable List<Stage> upstream,
            List<Stage> lookups) {}

    private final PlannedTable.Writer definition;
    private final Inputs inputs;
    private final Checkpoint checkpoint;
    private final MicroBatch.Query query;
    private final Journal journal;
    private final BatchSizer sizer;
    private final Silence silence;
    private final Gate gate;
    private final Environment environment;
    private boolean endFixed;
    private long lastBatchRows;
    private Instant lastRun = Instant.EPOCH;

    QueryStage(
            PlannedTable.Writer definition,
            Inputs inputs,
            Checkpoint checkpoint,
            Outputs outputs,
            Session session,
            Environment environment) {
        this.definition = definition;
        this.inputs = inputs;
        this.checkpoint = checkpoint;
        this.gate = new Gate(checkpoint.folder(), environment);
        this.environment = environment;
        QueryPlan plan = requireNonNull(definition.plan());
        this.query = new MicroBatch.Query(
                definition.spec(),
                plan,
                inputs.sources(),
                outputs,
                new StateStore(session, checkpoint.folder()),
                session);
        Map<String, String> fingerprint = new TreeMap<>(plan.fingerprint());
        fingerprint.put(SOURCE, inputs.identity());
        this.journal = new Journal(checkpoint, outputs, plan.schema(), fingerprint, session, environment.clock());
        this.sizer = new BatchSizer(query);
        this.silence = new Silence(definition.spec(), plan);
    }

    @Override
    public PlannedTable.Writer definition() {
        return definition;
    }

    @Override
    public Gate gate() {
        return gate;
    }

    public Repairs repairs() {
        return new Repairs(query, journal, checkpoint, inputs.identity(), environment);
    }

    public DeltaTable table() {
        return query.outputs().table(BatchRecord.TABLE);
    }

    private BatchRecord current() {
        return journal.known().orElseGet(journal::current);
    }

    @Override
    public boolean mayHaveWork() {
        // A record that is out of date is only behind, so it cannot hide new input.
        return journal.attempt(() -> journal.known()
                .map(record -> record.query().rebuilding()
                        || journal.owesDelivery()
                        || silence.isWorthALook(record, now())
                        || !hasRead(record))
                .orElse(true));
    }

    private boolean hasRead(BatchRecord record) {
        Source.Context context = new MicroBatch(query, record, now()).context();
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
                && !journal.known().map(BatchRecord::midRun).orElse(true)
                && !journal.attempt(journal::owesDelivery)) {
            return false;
        }
        BatchRecord record = journal.attempt(journal::current);
        boolean due = record.midRun()
                || journal.attempt(journal::owesDelivery)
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
        return journal.tryLease();
    }

    @Override
    public Optional<String> emptyLookup() {
        return inputs.lookups().stream()
                .filter(lookup -> !lookup.hasStarted())
                .map(Stage::name)
                .findFirst();
    }

    @Override
    public boolean hasStarted() {
        if (gate.isOnSpark()) {
            return table().log().update().exists();
        }
        return upstream().stream().allMatch(Stage::hasStarted)
                && journal.attempt(() -> {
                    BatchRecord record = journal.known()
                            .filter(known -> !known.positions().isEmpty())
                            .orElseGet(journal::current);
                    return record.query().rebuilding() || !record.positions().isEmpty() || hasRead(record);
                });
    }

    @Override
    public void begin() {
        endFixed = false;
        inputs.sources().values().forEach(Source::releaseEnd);
        journal.attempt(journal::current);
    }

    @Override
    public void fixEnd() {
        inputs.sources().values().forEach(Source::fixEnd);
        endFixed = true;
    }

    @Override
    public boolean step() {
        return sizer.retrying(this::tryStep);
    }

    private boolean tryStep() {
        return journal.attempt(() -> {
            BatchRecord record = withSoundWatermark(current());
            journal.deliver();
            if (record.query().rebuilding()
                    && upstream().stream()
                            .anyMatch(stage -> stage instanceof QueryStage other && other.isRebuilding())) {
                return false;
            }
            long start = System.nanoTime();
            MicroBatch batch = new MicroBatch(query, record, now());
            long needed = query.plan()
                    .timeline()
                    .map(line -> line.inputSince(record.query().since()))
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
                journal.commit(record, query.outputs().takeOver(record, query.plan(), now()));
                return true;
            }
            return endFixed && silence.isWorthALook(record, now()) && followClock(record, start);
        });
    }

    private BatchRecord withSoundWatermark(BatchRecord record) {
        OptionalLong safe = new RunawayWatermark(definition).earliestSafe(record, table(), now());
        if (safe.isEmpty()) {
            return record;
        }
        BatchRecord setBack = journal.commit(
                record,
                record.next(now(), record.positions(), record.clock().setBackTo(safe.getAsLong()), record.state()));
        LOG.warn(
                "{}: its watermark had followed a wrong clock to {}, and is set back to {}. Rows before that are late; silt refresh takes them in.",
                name(),
                Micros.toInstant(record.clock().watermark()),
                Micros.toInstant(safe.getAsLong()));
        return setBack;
    }

    /** A source that held the watermark back may have turned out to have nothing more. */
    private boolean release(BatchRecord record, MicroBatch batch, long start) {
        if (record.positions().isEmpty()) {
            return false;
        }
        MicroBatch.Prepared prepared = batch.prepare(Map.of(), Micros.NEVER);
        boolean moved = prepared.record().clock().hold() > record.clock().hold()
                || prepared.record().clock().watermark() > record.clock().watermark();
        if (moved) {
            commit(record, prepared, start, List.of());
        }
        return moved;
    }

    @Override
    public long lastBatchRows() {
        return lastBatchRows;
    }

    private List<Stage> upstream() {
        return requireNonNullElse(inputs.upstream(), List.of());
    }

    private boolean isRebuilding() {
        return !gate.isOnSpark() && journal.attempt(journal::current).query().rebuilding();
    }

    private void commit(BatchRecord previous, MicroBatch.Prepared batch, long start, Collection<Source.Batch> read) {
        lastBatchRows = batch.rows().input();
        long prepared = System.nanoTime();
        BatchRecord record = journal.commit(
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
        long watermark = record.clock().watermark();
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
        silence.lookedAt(finding);
        boolean drained = confirmDrained(record);
        Long noted = record.clock().drainedSince();
        Long since = noted == null || Clocks.isInFuture(Micros.toInstant(noted), finding) ? null : noted;
        if (drained ? since == null : noted != null) {
            journal.commit(
                    record,
                    record.next(
                            finding,
                            record.positions(),
                            record.clock().drainedSince(drained ? Micros.of(finding) : null),
                            record.state()));
        }
        if (!drained || since == null || !silence.hasLasted(since, finding)) {
            return false;
        }
        Instant confirmed = checkpoint.confirm(finding);
        if (!silence.hasLasted(since, confirmed)) {
            return false;
        }
        MicroBatch.Prepared batch = new MicroBatch(query, record, confirmed).prepare(Map.of(), Micros.of(confirmed));
        boolean moved = batch.record().clock().watermark() > record.clock().watermark();
        if (moved) {
            commit(record, batch, start, List.of());
        }
        return moved;
    }

    private boolean confirmDrained(BatchRecord record) {
        try {
            // From the source down: whatever passed a table before it was asked shows up in the next.
            return inputs.upstream() != null && upstream().stream().allMatch(Stage::isDrained) && hasRead(record);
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
                && !gate.isOnSpark()
                && upstream().stream().allMatch(Stage::isDrained)
                && journal.attempt(() -> {
                    BatchRecord record = journal.current();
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
        journal.attempt(() -> current().midRun() == underWay || journal.owesDelivery()
                ? current()
                : journal.commit(current(), current().next(now()).midRun(underWay)));
    }

    @Override
    public boolean verifyStored() {
        return journal.attempt(() -> journal.verify()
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
        query.outputs().close();
        query.session().close();
    }
}
