package io.silt.internal.operator.stateful;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.literal;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.delta.table.ChangeFeed;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.Binder;
import io.silt.internal.operator.Fingerprint;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.OperatorInput;
import io.silt.internal.operator.OperatorOutput;
import io.silt.internal.operator.OperatorState;
import io.silt.internal.operator.PartitionValues;
import io.silt.internal.operator.RebuildRange;
import io.silt.internal.operator.RowStream;
import io.silt.internal.operator.StatefulOperator;
import io.silt.internal.operator.errors.FallibleQuery;
import io.silt.internal.operator.errors.Probe;
import io.silt.internal.operator.errors.Quarantine;
import io.silt.internal.pipeline.Origin;
import io.silt.internal.pipeline.step.MergeSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.RawTables;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Applies rows as changes to keys, in the order of their sequence whatever order they come in. For the keys of a batch
 * it works out what the table should hold, from what it holds, the deletes so far and the batch. A deleted key leaves no
 * row to compare a late update with, so deletes are state.
 */
public final class MergeOperator implements StatefulOperator {
    static final String START = "__START_AT";
    static final String END = "__END_AT";

    private static final String DELETES = "_silt_deletes";
    private static final String ARRIVAL = "_silt_arrival";

    private final MergeSpec spec;
    private final RowStream stream;
    private final PartitionValues partitions;
    private final Schema keys;
    private final Schema sequence;
    private final Schema schema;
    private final boolean readsFeed;
    private final String deletes;
    private final String arrival;
    private final StateTable deleted;

    public MergeOperator(MergeSpec spec, RowStream stream, PartitionValues partitions, Binder binder, Origin origin) {
        Schema input = stream.schema();
        this.stream = stream;
        this.partitions = partitions;
        this.spec = spec;
        this.keys = origin.check(
                "merge.keys",
                () -> new Schema(spec.keys().stream().map(input::require).toList()));
        this.sequence = origin.check("merge.sequenceBy", () -> sequence(input));
        this.readsFeed = input.find(ChangeFeed.TYPE).isPresent();
        String fromFeed = readsFeed ? ChangeFeed.TYPE + " = " + literal(ChangeFeed.DELETE) : "false";
        String deleteWhen = spec.deleteWhen() == null
                ? "false"
                : origin.check(
                        "merge.deleteWhen",
                        () -> binder.syntax().condition(requireNonNull(spec.deleteWhen()), input.emptyQuery()));
        this.deletes = "coalesce(%s OR %s, false)".formatted(fromFeed, deleteWhen);

        this.arrival = "{%sarrival: %s, row_id: %s}"
                .formatted(
                        readsFeed && input.find(ChangeFeed.VERSION).isPresent()
                                ? "version: " + ChangeFeed.VERSION + ", "
                                : "",
                        Lineage.ARRIVAL,
                        Lineage.ROW);
        Schema stored = input.without(List.of(ChangeFeed.TYPE));
        DataType bound =
                sequence.columns().size() == 1 ? sequence.columns().get(0).type() : sequence;
        this.schema = spec.keepsHistory()
                ? origin.check(
                        "merge.scd", () -> stored.plus(List.of(new Column(START, bound), new Column(END, bound))))
                : stored;
        this.deleted = new StateTable(
                "deleted",
                keys.plus(sequence.columns()).emptyQuery(),
                false,
                rows -> spec.keepsHistory()
                        ? "SELECT DISTINCT * FROM (" + rows + ")"
                        : first(rows, columns(keys), latestFirst()));
    }

    private Schema sequence(Schema input) {
        Schema columns =
                new Schema(spec.sequenceBy().stream().map(input::require).toList());
        for (Column column : columns.columns()) {
            if (keys.find(column.name()).isPresent()) {
                throw new IllegalArgumentException(
                        "'" + column.name() + "' is a key, so it cannot order the changes of a key");
            }
        }
        return columns;
    }

    public Schema keys() {
        return keys;
    }

    @Override
    public RowStream output() {
        return new RowStream(schema, schema.emptyQuery(), null, stream.provenance(), stream.inputColumns());
    }

    @Override
    public List<OperatorState> state() {
        return List.of(new OperatorState(deleted, OperatorState.Role.MEMORY, 0));
    }

    @Override
    public Map<String, String> fingerprint() {
        return Map.of("merge", describe());
    }

    @Override
    public long watermarkLag() {
        return 0;
    }

    @Override
    public Optional<RebuildRange> rebuildRange(RebuildRange input) {
        return Optional.empty();
    }

    @Override
    public String stateLimitRemedy() {
        return "A merge remembers each deleted key: mark rows as deleted instead";
    }

    /** The columns that identify a row of the table. */
    private Schema identity() {
        return spec.keepsHistory() ? keys.plus(List.of(schema.require(START))) : keys;
    }

    private String describe() {
        return "scd %s on %s by %s"
                .formatted(spec.keepsHistory() ? 2 : 1, Fingerprint.of(keys.columns()), sequence.columns())
                .toLowerCase(Locale.ROOT);
    }

    /** Rows that are not of this batch get ids of their own, which order the changes of a key. */
    private String numbered(OperatorInput input) {
        String rows = partitions.asStored(input.rows(), stream.schema());
        if (stream.isOfThisBatch()) {
            return rows;
        }
        String order = stream.provenance() == RowStream.Provenance.NONE ? "" : "ORDER BY " + Lineage.ORDER;
        String lineage = Lineage.start("row_number() OVER (" + order + ")", "NULL::TIMESTAMPTZ");
        return input.context()
                .session()
                .materialize("SELECT " + stream.schema().casts() + ", " + lineage + " FROM (" + rows + ")")
                .query();
    }

    @Override
    public OperatorOutput apply(OperatorInput input, BatchContext batch) {
        OperatorContext context = input.context();
        Session session = context.session();
        Schema table = batch.target().schema();
        FallibleQuery classified = FallibleQuery.of(
                some -> "SELECT %s, %s, %s FROM ((%s) UNION ALL BY NAME (SELECT *, %s AS %2$s, %s AS %3$s FROM (%s)))"
                        .formatted(table.casts(), DELETES, ARRIVAL, table.emptyQuery(), deletes, arrival, some),
                Probe.over(
                        UnaryOperator.identity(),
                        List.of(new Probe.Expression("merge.deleteWhen: " + spec.deleteWhen(), deletes))));
        Session.Table incoming = context.materialize("merge", classified, usable(numbered(input), context));
        String wanted = session.materialize("SELECT DISTINCT " + columns(keys) + " FROM " + incoming)
                .query();
        String ofWanted = "FROM (%s) stored SEMI JOIN (%s) wanted ON %s";
        String same = Sql.sameKeys("stored", "wanted", keys.names());
        Session.Table before =
                session.materialize(ofWanted.formatted(batch.target().rowsNear(keys, wanted), wanted, same));
        String events =
                "(FROM %s) UNION ALL BY NAME (SELECT *, false AS %s FROM %s) UNION ALL BY NAME (SELECT *, true AS %2$s %s)"
                        .formatted(
                                incoming,
                                DELETES,
                                before,
                                ofWanted.formatted(batch.state().rows(deleted), wanted, same));
        Session.Table winners = session.materialize(winners(events));

        String fresh = " FROM " + winners + " WHERE " + ARRIVAL + " IS NOT NULL";
        context.metrics()
                .duplicate(incoming.rows()
                        - session.number("SELECT count(*)" + fresh).orElseThrow());
        if (!spec.sequenceBy().isEmpty()) {
            batch.state().add(deleted, "SELECT " + columns(keys.plus(sequence.columns())) + fresh + " AND " + DELETES);
        }
        String after = "SELECT %s FROM (%s) WHERE NOT %s"
                .formatted(table.casts(), spec.keepsHistory() ? dated(winners) : winners.query(), DELETES);
        Session.Table touched = session.materialize(
                "SELECT DISTINCT %s FROM (((%2$s) EXCEPT ALL (FROM %3$s)) UNION ALL ((FROM %3$s) EXCEPT ALL (%2$s)))"
                        .formatted(columns(identity()), after, before));
        // With the table's columns: old versions are written again, with those that the query has lost since.
        return OperatorOutput.upsert(
                table,
                ofWanted.formatted(
                                after,
                                touched.query(),
                                Sql.sameKeys("stored", "wanted", identity().names())) + " ORDER BY "
                        + columns(identity()),
                identity(),
                touched.query());
    }

    private String usable(String rows, OperatorContext context) {
        String changes = readsFeed
                ? "FROM (%s) WHERE %s IS DISTINCT FROM %s"
                        .formatted(rows, ChangeFeed.TYPE, literal(ChangeFeed.BEFORE_UPDATE))
                : rows;
        if (readsFeed && schema.find(ChangeFeed.VERSION).isPresent()) {
            // A commit that writes a row again may show as its delete and its insert, in any order.
            changes =
                    "FROM (%s) QUALIFY NOT coalesce(%s = '%s' AND bool_or(%2$s = '%s') OVER (PARTITION BY %s, %s), false)"
                            .formatted(
                                    changes,
                                    ChangeFeed.TYPE,
                                    ChangeFeed.DELETE,
                                    ChangeFeed.INSERT,
                                    columns(keys),
                                    ChangeFeed.VERSION);
        }
        String noKey =
                keys.columns().stream().map(key -> key.sql() + " IS NULL").collect(joining(" AND "));
        String unusable = Stream.concat(
                        Stream.of("(" + noKey + ")"),
                        sequence.columns().stream().map(column -> column.sql() + " IS NULL"))
                .collect(joining(" OR "));
        String detail = "CASE WHEN %s THEN %s ELSE %s END"
                .formatted(
                        noKey,
                        literal("The merge key " + String.join(", ", keys.names()) + " is missing or null."),
                        literal("The merge's sequence " + String.join(", ", sequence.names())
                                + " is missing or null."));
        context.reject(changes, unusable, Quarantine.Reason.MALFORMED, detail);
        return "FROM (" + changes + ") WHERE NOT (" + unusable + ")";
    }

    /** Of changes with one sequence the later to arrive counts; but a delete often repeats its row's sequence, and beats it. */
    private String winners(String events) {
        String byArrival = ARRIVAL + " DESC NULLS LAST, " + DELETES;
        if (spec.keepsHistory()) {
            return first(events, columns(keys) + ", " + columns(sequence) + ", " + DELETES, byArrival);
        }
        return first(
                events,
                columns(keys),
                spec.sequenceBy().isEmpty()
                        ? byArrival
                        : latestFirst() + (deleteIsLast() ? ", " + DELETES + " DESC, " : ", ") + byArrival);
    }

    private boolean deleteIsLast() {
        return sequence.find(ChangeFeed.VERSION).isEmpty();
    }

    private String dated(Session.Table changes) {
        String bound = sequence.columns().size() == 1 ? columns(sequence) : RawTables.struct(sequence);
        String order = columns(sequence) + ", " + (deleteIsLast() ? DELETES : DELETES + " DESC");
        String next = "lead(%s) OVER (PARTITION BY %s ORDER BY %s)".formatted(bound, columns(keys), order);
        return "SELECT * REPLACE (%s AS %s, %s AS %s) FROM %s".formatted(bound, START, next, END, changes);
    }

    private String latestFirst() {
        return commas(sequence.columns(), column -> column.sql() + " DESC NULLS LAST");
    }

    private static String first(String rows, String partition, String order) {
        return "FROM (%s) QUALIFY row_number() OVER (PARTITION BY %s ORDER BY %s) = 1"
                .formatted(rows, partition, order);
    }

    private static String columns(Schema some) {
        return commas(some.columns(), Column::sql);
    }
}
