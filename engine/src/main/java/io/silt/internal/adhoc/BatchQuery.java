package io.silt.internal.adhoc;

import static java.util.Objects.requireNonNull;

import io.silt.Row;
import io.silt.SiltException;
import io.silt.internal.checkpoint.StateStore;
import io.silt.internal.delta.log.TransactionLog;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.Snapshot;
import io.silt.internal.delta.protocol.TableMetadata;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.TargetTable;
import io.silt.internal.operator.errors.Quarantine;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.source.TableReading;
import io.silt.internal.plan.PlanRun;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.Planner;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.source.Source;
import io.silt.internal.source.table.TableSource;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.JavaValues;
import io.silt.internal.sql.Session;
import io.silt.internal.util.Micros;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** A table's steps as one batch over whole tables, in which nothing is late and every window is final. */
public final class BatchQuery {
    private static final BatchLimits UNBOUNDED =
            new BatchLimits(Long.MAX_VALUE / 4, Long.MAX_VALUE / 4, Integer.MAX_VALUE);

    private record Result(Session session, String rows, Optional<String> quarantined) {}

    private final PlannedTable table;
    private final PlannedTable quarantine;
    private final Database database;
    private final Clock clock;

    public BatchQuery(Planner planner, String name, Database database, Clock clock) {
        this.table = planner.planned(name);
        this.quarantine = planner.planned(name + TableSpec.QUARANTINE_SUFFIX);
        this.database = database;
        this.clock = clock;
    }

    public List<Row> rows() {
        return run(result -> JavaValues.rows(
                result.session(), "SELECT " + table.streamSchema().schema().casts() + " FROM (" + result.rows() + ")"));
    }

    public List<Row> quarantined() {
        return run(result -> result.quarantined()
                .map(rows -> JavaValues.rows(result.session(), rows))
                .orElse(List.of()));
    }

    /** Replaces the table and its quarantine table, each in one commit. */
    public void save() {
        run(result -> {
            requireNoStream(table.delta().log().update());
            if (result.quarantined().isPresent()
                    || quarantine.delta().log().update().exists()) {
                replace(quarantine, result.quarantined().orElse(Quarantine.SCHEMA.emptyQuery()), result.session());
            }
            return replace(table, result.rows(), result.session());
        });
    }

    private Snapshot replace(PlannedTable target, String rows, Session session) {
        Schema schema = target.streamSchema().schema();
        List<DataFile> files =
                target.delta().write(session, schema, rows).stream().toList();
        TransactionLog log = target.delta().log();
        return log.commit(snapshot -> {
            requireNoStream(snapshot);
            TableMetadata metadata = Optional.ofNullable(snapshot.metadata())
                    .orElseGet(() -> TableMetadata.create(schema, clock.instant()))
                    .withSchema(schema)
                    .partitionedBy(List.of());
            return Optional.of(new PendingCommit(
                    PendingCommit.Kind.REPLACE_TABLE,
                    metadata,
                    files,
                    log.at(snapshot.version()).files(),
                    Map.of()));
        });
    }

    private void requireNoStream(Snapshot snapshot) {
        if (!snapshot.txnVersions().isEmpty()) {
            throw new SiltException(table.name()
                    + " is written by a stream, whose rows this would destroy. Save the result under another name.");
        }
    }

    private <T> T run(Function<Result, T> use) {
        PlannedTable.Writer writer = requireNonNull(table.writer());
        try (Session session = database.newSession()) {
            StateStore.Batch state = new StateStore(session, table.delta().location()).begin(Map.of(), Micros.NEVER);
            Source.Context context = new Source.Context(session, state, clock.instant());
            Map<String, Source.Batch> inputs = new HashMap<>();
            writer.streams()
                    .forEach((input, source) -> new TableSource(
                                    source.asInput(),
                                    input.equals(QueryPlan.FROM) ? writer.spec().reading() : TableReading.PLAIN,
                                    TableSource.Order.ANY,
                                    UNBOUNDED)
                            .read(null, context)
                            .ifPresent(batch -> inputs.put(input, batch)));
            PlanRun run = requireNonNull(writer.plan()).applyStateless(inputs, session);
            String rows = run.applyStateful(new BatchContext(
                            BatchContext.Kind.ONE_OFF,
                            0,
                            Micros.NEVER,
                            Long.MAX_VALUE,
                            state,
                            TargetTable.empty(table.streamSchema().schema())))
                    .rows();
            return use.apply(new Result(session, rows, run.quarantined(context.now())));
        }
    }
}
