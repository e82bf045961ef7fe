package io.silt.internal.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.OutputMode;
import io.silt.internal.checkpoint.StateFile;
import io.silt.internal.checkpoint.StateStore;
import io.silt.internal.operator.aggregate.AggregateOperator;
import io.silt.internal.pipeline.Origin;
import io.silt.internal.pipeline.OutputSpec;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.JoinSpec;
import io.silt.internal.pipeline.step.QuerySpec;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.query.QueryCompiler;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.sql.Syntax;
import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Micros;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Feeds one operator with seeded batches, through state that is stored and at times loaded afresh, so that its rows can be
 * compared with DuckDB's over the same input. That input is in the tables {@code l} and {@code r}, whose columns {@code
 * id}, {@code k}, {@code t} and {@code v} start with the table's name. No row is late.
 */
public final class OperatorDriver implements AutoCloseable {
    public static final long MINUTE = 60_000_000;

    private static final Database DATABASE = new Database(null);
    private static final int DELAY = 4;
    private static final int MINUTES_A_BATCH = 3;

    public final Session session = DATABASE.newSession();
    public final Syntax syntax = new Syntax(session);
    public final List<String> quarantined = new ArrayList<>();
    public long mostStateRows;

    private final Location folder;
    private final Random random;
    private final int batches;

    /** Times are whole minutes around the epoch, so that many are equal, on a bound, or negative. */
    public OperatorDriver(Path folder, long seed, int batches) {
        this.folder = new Location(new LocalStorage(folder), "checkpoint");
        this.random = new Random(seed);
        this.batches = batches;
        for (String side : List.of("l", "r")) {
            session.execute("CREATE TEMP TABLE %s (%s, batch INTEGER)"
                    .formatted(side, schema(side).definitions()));
            List<String> rows = new ArrayList<>();
            for (int batch = 0; batch < batches; batch++) {
                for (int left = random.nextInt(7); left > 0; left--) {
                    rows.add("(%s, %s, make_timestamptz(%s), %s, %s)"
                            .formatted(
                                    rows.size(),
                                    random.nextInt(6) == 0 ? null : "'k" + random.nextInt(2) + "'",
                                    watermark(batch - 1) + (1 + random.nextInt(MINUTES_A_BATCH + DELAY)) * MINUTE,
                                    random.nextInt(8) == 0 ? null : random.nextInt(6),
                                    batch));
                }
            }
            session.execute("INSERT INTO " + side + " VALUES " + String.join(", ", rows));
        }
    }

    private static long watermark(int afterBatch) {
        return ((long) afterBatch * MINUTES_A_BATCH - 12) * MINUTE;
    }

    private static Schema schema(String side) {
        return Schema.of("%1$sid: long, %1$sk: string, %1$st: timestamp, %1$sv: long".formatted(side));
    }

    private static String rows(String side, int batch) {
        return "SELECT * EXCLUDE (batch), %s, NULL AS %s FROM %s WHERE batch = %s"
                .formatted(Lineage.start(side + "id", Sql.timestamp(0)), Lineage.METADATA, side, batch);
    }

    public static RowStream stream(String side) {
        Schema schema = schema(side);
        EventTime time =
                new EventTime(new WatermarkSpec(side + "t", Duration.ZERO, Duration.ZERO, null, false), schema);
        String noRows =
                "SELECT *, %s FROM (%s)".formatted(Lineage.start("0", "NULL::TIMESTAMPTZ"), schema.emptyQuery());
        return new RowStream(schema, noRows, time, RowStream.Provenance.ONE_PER_RECORD, schema.columns());
    }

    /** An aggregation of {@code l}, in append mode. */
    public StatefulOperator aggregation(AggregationSpec spec) {
        AggregateOperator.Input input =
                new AggregateOperator.Input(stream("l"), 0, false, false, new PartitionValues(List.of()));
        return new AggregateOperator(
                spec, OutputMode.APPEND, input, new Binder(session, syntax, null, null), Origin.inCode("test"));
    }

    /** A query over {@code l} as {@code input}, and over {@code r} as {@code other} if it names that. */
    public StatefulOperator query(String sql) {
        QuerySpec spec = new QuerySpec(sql, false);
        Map<String, RowStream> streams = new HashMap<>(Map.of(QuerySpec.INPUT, stream("l")));
        if (sql.contains("other")) {
            spec = spec.withStream("other", "r", null);
            streams.put("other", stream("r"));
        }
        return QueryCompiler.compile(
                spec,
                streams,
                OutputMode.APPEND,
                new PartitionValues(List.of()),
                new Binder(session, syntax, null, null),
                Origin.inCode("test"));
    }

    public String overTables(String sql) {
        return "WITH input AS (SELECT * EXCLUDE (batch) FROM l), other AS (SELECT * EXCLUDE (batch) FROM r) FROM ("
                + sql + ")";
    }

    /** What DuckDB gives for a query over the finished {@code input} and {@code other}. */
    public List<String> batchAnswer(String sql) {
        String query = overTables(sql);
        return select("SELECT " + session.schemaOf(query).casts() + " FROM (" + query + ")");
    }

    /**
     * The rows that an operator has written once a last watermark has passed everything.
     *
     * @param lags by an output column, how far it may trail the watermark at which its batch started
     */
    public List<String> run(StatefulOperator operator, Map<String, Long> lags) {
        List<String> written = new ArrayList<>();
        Map<String, List<StateFile>> files = Map.of();
        StateStore store = new StateStore(session, folder);
        for (int number = 0; number <= batches; number++) {
            long before = number == 0 ? Micros.NEVER : watermark(number - 1);
            long after = watermark(number == batches ? 100_000 : number);
            store = random.nextInt(4) == 0 ? new StateStore(session, folder) : store;
            try (Session.Scope scope = session.scope()) {
                StateStore.Batch state = store.begin(files, before);
                OperatorInput right = input("r", number, Map.of());
                OperatorInput left = input("l", number, Map.of(JoinSpec.INPUT, right, "streams.other", right));
                Schema schema = operator.output().schema();
                String rows = operator.apply(
                                left,
                                new BatchContext(
                                        BatchContext.Kind.STREAM,
                                        number,
                                        before,
                                        after,
                                        state,
                                        TargetTable.empty(schema)))
                        .rows();
                written.addAll(select("SELECT " + Sql.commas(schema.columns(), Column::sql) + " FROM (" + rows + ")"));
                if (!operator.mayWrite(before, after)) {
                    assertThat(select(rows))
                            .as("rows of a batch that could be put off")
                            .isEmpty();
                }
                lags.forEach((column, lag) -> assertThat(
                                select("FROM (%s) WHERE epoch_us(%s) + %s <= %s".formatted(rows, column, lag, before)))
                        .as("rows whose %s is older than promised", column)
                        .isEmpty());
                operator.settledColumns()
                        .forEach((column, earliest) -> assertThat(select("FROM (%s) WHERE epoch_us(%s) < %s"
                                        .formatted(
                                                rows,
                                                Sql.quote(column),
                                                before == Micros.NEVER ? before + 1 : earliest.applyAsLong(before))))
                                .as("rows whose %s was said to be settled", column)
                                .isEmpty());
                Stream.of(left, right)
                        .flatMap(side -> side.context().quarantined(Instant.EPOCH))
                        .forEach(query -> quarantined.addAll(
                                session.list("SELECT detail FROM (" + query + ")", row -> row.getString(1))));
                files = state.store(after);
                mostStateRows = Math.max(
                        mostStateRows,
                        files.values().stream()
                                .flatMap(List::stream)
                                .mapToLong(StateFile::rows)
                                .sum());
            }
        }
        return written.stream().sorted().toList();
    }

    private OperatorInput input(String side, int batch, Map<String, OperatorInput> others) {
        OperatorContext.Shared shared =
                new OperatorContext.Shared(session, new BatchMetrics(), OutputSpec.OnError.QUARANTINE, false);
        String source = rows(side, batch);
        return new OperatorInput(
                "SELECT * EXCLUDE (" + Lineage.METADATA + ") FROM (" + source + ")",
                new OperatorContext(shared, schema(side), source, 1),
                false,
                others);
    }

    /** A query's rows as text, sorted. */
    public List<String> select(String query) {
        return session
                .list(
                        "SELECT concat_ws(' ', *COLUMNS(*)) FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, 'null') FROM ("
                                + query + "))",
                        row -> row.getString(1))
                .stream()
                .sorted()
                .toList();
    }

    @Override
    public void close() {
        session.close();
    }
}
