package io.silt.internal.execution;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.OutputMode;
import io.silt.SiltException;
import io.silt.internal.admin.QuarantineReplay;
import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.PendingWrite;
import io.silt.internal.checkpoint.StateFile;
import io.silt.internal.checkpoint.StateStore;
import io.silt.internal.checkpoint.WatermarkState;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.delta.protocol.SchemaJson;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.BatchMetrics;
import io.silt.internal.operator.OperatorOutput;
import io.silt.internal.operator.OversizedRows;
import io.silt.internal.operator.Quarantine;
import io.silt.internal.operator.TargetTable;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.schema.Schema;
import io.silt.internal.sink.Sink;
import io.silt.internal.sink.StoredTarget;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Computes one batch and stages its rows and state. Nothing of it counts until its record is committed. */
public final class MicroBatchExecution {
    /** What a query brings to each of its batches. */
    public record Query(
            TableSpec spec,
            QueryPlan plan,
            Map<String, Source> sources,
            QuerySinks sinks,
            StateStore store,
            Session session) {}

    /** A batch that is ready to commit. */
    public record Prepared(BatchRecord record, BatchProgress.Rows rows) {}

    private final Query query;
    private final BatchRecord previous;
    private final StateStore.Batch state;
    private final Instant now;
    private boolean replays;
    private Map<String, Set<Long>> tooLarge = Map.of();

    public MicroBatchExecution(Query query, BatchRecord previous, Instant now) {
        this.query = query;
        this.previous = previous;
        this.state =
                query.store().begin(previous.state(), previous.watermarkState().watermark());
        this.now = now;
    }

    public Source.Context context() {
        return new Source.Context(query.session(), state, now);
    }

    /** What each source that has anything new gives next. */
    Map<String, Source.Batch> read(long maxRows) {
        Map<String, Source.Batch> inputs = new LinkedHashMap<>();
        query.sources()
                .forEach((input, source) -> source.read(
                                previous.positions().get(input), context().withMaxRows(maxRows))
                        .ifPresent(rows -> inputs.put(input, rows)));
        return inputs;
    }

    /** Names rows, by input and number, that the steps must not see. */
    MicroBatchExecution quarantining(Map<String, Set<Long>> rows) {
        tooLarge = rows;
        return this;
    }

    /**
     * Runs the steps over what the sources gave.
     *
     * @param silentUntil a time, in microseconds, up to which all inputs are known to be silent; or never
     */
    Prepared prepare(Map<String, Source.Batch> inputs, long silentUntil) {
        return query.session().overlappingUploads(() -> compute(inputs, silentUntil));
    }

    private Prepared compute(Map<String, Source.Batch> inputs, long silentUntil) {
        Map<String, JsonNode> positions = new TreeMap<>(previous.positions());
        inputs.forEach((input, batch) -> positions.put(input, batch.position()));
        boolean hasRows = inputs.values().stream().anyMatch(batch -> batch.count() > 0);

        List<OversizedRows> oversized = oversized(inputs);
        Map<String, Source.Batch> fed = new HashMap<>(inputs);
        oversized.forEach(rows -> fed.put(rows.input(), rows.others()));
        QueryPlan.Run run = query.plan().start(fed, query.session());
        WatermarkState watermarkState =
                replays ? previous.watermarkState() : advance(inputs, positions, run, silentUntil);

        Map<String, PendingWrite> staged = new HashMap<>();
        TargetTable target =
                new StoredTarget(sink(BatchRecord.TABLE).files(), query.plan().schema(), query.session());
        if (hasRows || watermarkState.watermark() > previous.watermarkState().watermark()) {
            OperatorOutput changes = run.finish(new BatchContext(
                    previous.number() + 1,
                    previous.watermarkState().watermark(),
                    watermarkState.watermark(),
                    state,
                    target,
                    replays));
            requireStateWithinLimit();
            if (!changes.isNone()
                    && (hasRows
                            || query.spec().mode() == OutputMode.APPEND
                            || query.spec().steps().join() != null)) {
                stage(sinceRefresh(changes), target).ifPresent(output -> staged.put(BatchRecord.TABLE, output));
            }
            quarantined(run, oversized)
                    .ifPresent(rejected -> staged.put(
                            BatchRecord.QUARANTINE,
                            stage(
                                    BatchRecord.QUARANTINE,
                                    Quarantine.SCHEMA,
                                    rejected,
                                    PendingWrite.Mode.APPEND,
                                    null)));
        }
        // The tables that follow must hear that their watermark may move again, even if there are no rows.
        if (watermarkState.settled() != previous.watermarkState().settled()
                || watermarkState.hold() != previous.watermarkState().hold()) {
            staged.putIfAbsent(
                    BatchRecord.TABLE,
                    new PendingWrite(
                            PendingWrite.Mode.APPEND,
                            SchemaJson.write(query.plan().schema()),
                            sink(BatchRecord.TABLE).partitionBy(),
                            List.of(),
                            previous.written(BatchRecord.TABLE),
                            null,
                            null));
        }
        Map<String, List<StateFile>> files = state.store(watermarkState.watermark());

        BatchRecord record = previous.next(now, positions, watermarkState, files);
        for (Map.Entry<String, PendingWrite> output : staged.entrySet()) {
            record = record.staging(output.getKey(), output.getValue());
        }
        long written = Optional.ofNullable(staged.get(BatchRecord.TABLE)).stream()
                .flatMap(output -> output.files().stream())
                .mapToLong(file -> file.rows().orElseThrow())
                .sum();
        BatchMetrics metrics = run.metrics();
        return new Prepared(
                written == 0
                        ? record
                        : query.sinks().withEvents(record, query.plan().schema(), query.session()),
                new BatchProgress.Rows(
                        inputs.values().stream().mapToLong(Source.Batch::count).sum(),
                        written,
                        metrics.quarantined(),
                        metrics.violations(),
                        metrics.rescued(),
                        metrics.duplicates(),
                        metrics.filtered(),
                        record.operatorRows()));
    }

    private List<OversizedRows> oversized(Map<String, Source.Batch> inputs) {
        return tooLarge.entrySet().stream()
                .map(rows -> new OversizedRows(
                        rows.getKey(),
                        requireNonNull(query.sources().get(rows.getKey())).schema(),
                        requireNonNull(inputs.get(rows.getKey())),
                        rows.getValue()))
                .toList();
    }

    private Optional<String> quarantined(QueryPlan.Run run, List<OversizedRows> oversized) {
        List<String> queries = new ArrayList<>(run.quarantined(now).stream().toList());
        oversized.forEach(rows -> queries.add(rows.quarantine(query.session(), run.metrics(), now)));
        return queries.isEmpty() ? Optional.empty() : Optional.of(Sql.unionAll(queries));
    }

    /** Runs the steps over quarantined rows, which leave their table. No source moves on. */
    public Prepared replay(QuarantineReplay.Part part, BatchSizer sizer) {
        replays = true;
        WatermarkState watermarkState = previous.watermarkState();
        Prepared batch = sizer.prepare(
                this,
                Map.of(
                        QueryPlan.FROM,
                        new Source.Batch(
                                part.rows(),
                                part.count(),
                                requireNonNull(previous.positions().get(QueryPlan.FROM)),
                                !watermarkState.unsettled().contains(QueryPlan.FROM),
                                1,
                                now,
                                watermarkState.arrival())));
        DataFile taken = query.sinks()
                .inCheckpoint()
                .write(query.session(), part.keys(), part.taken())
                .orElseThrow();
        PendingWrite rejected = new PendingWrite(
                PendingWrite.Mode.UPSERT,
                SchemaJson.write(Quarantine.SCHEMA),
                List.of(),
                batch.record().stagedFiles(BatchRecord.QUARANTINE),
                previous.written(BatchRecord.QUARANTINE),
                new PendingWrite.Upsert(part.keys().names(), taken),
                null);
        return new Prepared(batch.record().staging(BatchRecord.QUARANTINE, rejected), batch.rows());
    }

    /** The slowest input sets the watermark, and it stands still while any has been read only in part. */
    private WatermarkState advance(
            Map<String, Source.Batch> inputs, Map<String, JsonNode> positions, QueryPlan.Run run, long silentUntil) {
        WatermarkState before = previous.watermarkState();
        Set<String> unsettled = new TreeSet<>(before.unsettled());
        inputs.forEach((input, batch) -> {
            if (batch.settled()) {
                unsettled.remove(input);
            } else {
                unsettled.add(input);
            }
        });
        Map<String, Map<Integer, Long>> greatest = new TreeMap<>();
        List<Long> candidates = new ArrayList<>();
        long hold = LogKeys.NO_HOLD;
        for (Map.Entry<String, Source> input : query.sources().entrySet()) {
            Map<Integer, Long> times = new TreeMap<>(before.greatest().getOrDefault(input.getKey(), Map.of()));
            run.greatestTimes(input.getKey()).forEach((source, time) -> times.merge(source, time, Math::max));
            long held = Math.max(input.getValue().hold(times, positions.get(input.getKey()), context()), silentUntil);
            hold = Math.min(hold, held);
            WatermarkSpec own = query.plan().watermarks().get(input.getKey());
            if (own != null) {
                greatest.put(input.getKey(), times);
                long time = Math.min(held, times.values().stream().reduce(silentUntil, Math::max));
                candidates.add(Micros.minus(time, Micros.of(own.delay())));
            }
        }
        long watermark = unsettled.isEmpty() && !candidates.isEmpty()
                ? Math.max(before.watermark(), Collections.min(candidates))
                : before.watermark();
        boolean silent = inputs.values().stream().allMatch(batch -> batch.count() == 0);
        // A group's times, such as the end of its window, are not bound by when its rows came.
        long arrival = query.spec().steps().aggregation() != null
                ? LogKeys.NO_ARRIVAL
                : inputs.values().stream()
                        .filter(batch -> batch.count() > 0)
                        .mapToLong(Source.Batch::arrival)
                        .reduce(before.arrival(), Math::max);
        return new WatermarkState(
                watermark,
                greatest,
                unsettled,
                arrival,
                query.spec().steps().aggregation() == null ? hold : LogKeys.NO_HOLD,
                silent ? before.drainedSince() : null,
                before.setBackTo());
    }

    /** Leaves out the output that the table has kept from before a refresh. Only a row can still come for that time. */
    private OperatorOutput sinceRefresh(OperatorOutput changes) {
        BatchRecord.Query own = previous.query();
        return query.plan()
                .rebuildRange()
                .filter(range -> own.since() != Micros.NEVER && (own.rebuilding() || range.window() != null))
                .map(range -> new OperatorOutput(
                        "FROM (" + changes.rows() + ") WHERE " + range.isSince(own.since()), changes.touched()))
                .orElse(changes);
    }

    private Optional<PendingWrite> stage(OperatorOutput changes, TargetTable target) {
        // A merge writes old versions again, with the columns that the query has lost since.
        Schema schema = query.spec().output().merge() == null ? query.plan().schema() : target.schema();
        if (!query.spec().changesRows()) {
            return Optional.of(stage(BatchRecord.TABLE, schema, changes.rows(), PendingWrite.Mode.APPEND, null))
                    .filter(staged -> !staged.files().isEmpty());
        }
        if (changes.touched() == null) {
            return Optional.of(stage(BatchRecord.TABLE, schema, changes.rows(), PendingWrite.Mode.REPLACE, null));
        }
        Schema keys = query.plan().keys();
        return query.sinks()
                .inCheckpoint()
                .write(query.session(), keys, changes.touched())
                .map(touched -> stage(
                        BatchRecord.TABLE,
                        schema,
                        changes.rows(),
                        PendingWrite.Mode.UPSERT,
                        new PendingWrite.Upsert(keys.names(), touched)));
    }

    private PendingWrite stage(
            String output, Schema schema, String rows, PendingWrite.Mode mode, PendingWrite.@Nullable Upsert upsert) {
        Sink sink = sink(output);
        List<DataFile> files = sink.files().write(query.session(), schema, sink.partitionBy(), rows);
        return new PendingWrite(
                mode, SchemaJson.write(schema), sink.partitionBy(), files, previous.written(output), upsert, null);
    }

    private Sink sink(String output) {
        return query.sinks().sink(previous.query(), output);
    }

    // Before anything is uploaded, since the batch will fail again on every run.
    private void requireStateWithinLimit() {
        long limit = query.spec().output().maxStateRows();
        if (state.unboundedTablePasses(limit)) {
            String remedy = query.spec().mode() == OutputMode.COMPLETE
                    ? "Use outputMode update or append with a watermark and a window"
                    : query.spec().output().merge() != null
                            ? "A merge remembers each deleted key: mark rows as deleted instead"
                            : "Add a watermark, and a window if it aggregates";
            throw new SiltException(
                    "Its state has passed %s rows, and nothing ever evicts from it. %s, or raise maxStateRows. This batch was not written."
                            .formatted(limit, remedy));
        }
    }
}
