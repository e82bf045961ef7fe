package io.silt.internal.operator.stateful;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.EventTime;
import io.silt.internal.operator.OperatorInput;
import io.silt.internal.operator.OperatorOutput;
import io.silt.internal.operator.OperatorState;
import io.silt.internal.operator.RebuildRange;
import io.silt.internal.operator.RowStream;
import io.silt.internal.operator.StatefulOperator;
import io.silt.internal.pipeline.step.JoinSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Joins two streams on equal keys and event times that lie close together. Each side's rows are kept until the
 * watermark shows that no match can come; a left join then writes those that had none.
 */
public final class JoinOperator implements StatefulOperator {

    private static final String ID = "_silt_id";

    private final JoinSpec spec;
    private final Schema left;
    private final Schema right;
    private final EventTime leftTime;
    private final EventTime rightTime;
    private final Map<Column, Column> added = new LinkedHashMap<>();
    private final StateTable leftRows;
    private final StateTable rightRows;
    private final StateTable matched;
    private final RowStream output;

    public JoinOperator(JoinSpec spec, RowStream left, RowStream right) {
        this.spec = spec;
        this.left = left.schema();
        this.right = right.schema();
        this.leftTime = requireNonNull(left.eventTime());
        this.rightTime = requireNonNull(right.eventTime());
        for (String key : spec.keys()) {
            DataType leftType = this.left.require(key).type();
            DataType rightType = this.right.require(key).type();
            if (!leftType.equals(rightType)) {
                throw new IllegalArgumentException("the key '%s' is %s here but %s in %s. Cast one of them"
                        .formatted(key, leftType, rightType, spec.table()));
            }
        }
        String prefix = spec.table().substring(spec.table().indexOf('.') + 1) + "_";
        for (Column column : this.right.columns()) {
            if (spec.keys().stream().noneMatch(column.name()::equalsIgnoreCase)) {
                added.put(
                        column,
                        this.left.find(column.name()).isPresent()
                                ? new Column(prefix + column.name(), column.type())
                                : column);
            }
        }
        this.leftRows = expiring("join-left", kept(left.noRows(), leftTime, "0::BIGINT"));
        this.rightRows = expiring("join-right", kept(right.noRows(), rightTime, "0::BIGINT"));
        this.matched = expiring(
                "join-matched", "SELECT " + ID + ", " + StateTable.EXPIRES + " FROM (" + leftRows.template() + ")");
        Schema joined = this.left.plus(List.copyOf(added.values()));
        String noRows = "SELECT *, " + Lineage.start("0", "NULL::TIMESTAMPTZ") + " FROM (" + joined.emptyQuery() + ")";
        this.output = new RowStream(joined, noRows, leftTime, RowStream.Provenance.ANY_BATCH, left.inputColumns());
    }

    private static StateTable expiring(String name, String template) {
        return new StateTable(name, template, true, UnaryOperator.identity());
    }

    @Override
    public RowStream output() {
        return output;
    }

    @Override
    public List<OperatorState> state() {
        OperatorState.Role ofLeft =
                spec.type() == JoinSpec.Type.LEFT ? OperatorState.Role.PENDING_OUTPUT : OperatorState.Role.MEMORY;
        return List.of(
                new OperatorState(leftRows, ofLeft, watermarkLag()),
                new OperatorState(rightRows, OperatorState.Role.MEMORY, watermarkLag()),
                new OperatorState(matched, OperatorState.Role.MEMORY, watermarkLag()));
    }

    @Override
    public Map<String, String> fingerprint() {
        Map<String, String> aspects = new HashMap<>(leftTime.fingerprint());
        aspects.put("join", describe());
        return aspects;
    }

    @Override
    public long watermarkLag() {
        return Micros.of(spec.within()) + 1;
    }

    @Override
    public Optional<RebuildRange> rebuildRange(RebuildRange input) {
        return Optional.of(input.reaching(spec.within()));
    }

    private String describe() {
        return "%s with %s on %s, its %s within %s"
                .formatted(
                        spec.type(),
                        spec.table(),
                        spec.keys().stream().map(left::require).toList(),
                        rightTime.column().name(),
                        spec.within())
                .toLowerCase(Locale.ROOT);
    }

    private String kept(String rows, EventTime time, String id) {
        return "SELECT * REPLACE ({row_id: %s, arrival: %s} AS %s), %s AS %s, %s + %s AS %s FROM (%s)"
                .formatted(
                        Lineage.ROW,
                        Lineage.ARRIVAL,
                        Lineage.COLUMN,
                        id,
                        ID,
                        time.micros(),
                        watermarkLag(),
                        StateTable.EXPIRES,
                        rows);
    }

    @Override
    public OperatorOutput apply(OperatorInput input, BatchContext batch) {
        return OperatorOutput.append(
                output.schema(), join(input, requireNonNull(input.sideInputs().get(JoinSpec.INPUT)), batch));
    }

    private String join(OperatorInput leftInput, OperatorInput rightInput, BatchContext batch) {
        Session session = leftInput.context().session();
        String newLeft = session.materialize(kept(
                        leftTime.withoutLate(
                                leftInput.rows(), leftTime.micros(), batch.watermark(), leftInput.context()),
                        leftTime,
                        batch.uniqueId()))
                .query();
        String newRight = session.materialize(kept(
                        rightTime.withoutLate(
                                rightInput.rows(), rightTime.micros(), batch.watermark(), rightInput.context()),
                        rightTime,
                        "0::BIGINT"))
                .query();
        String oldLeft = batch.state().rows(leftRows);
        String allRight = "(" + batch.state().rows(rightRows) + ") UNION ALL BY NAME (" + newRight + ")";
        Session.Table pairs =
                session.materialize(Sql.unionAll(List.of(pairs(newLeft, allRight), pairs(oldLeft, newRight))));
        batch.state().add(leftRows, newLeft);
        batch.state().add(rightRows, newRight);

        String joined = "SELECT " + commas(output.schema().columns(), Column::sql) + ", " + Lineage.COLUMN + " FROM ";
        if (spec.type() == JoinSpec.Type.INNER) {
            return joined + pairs;
        }
        String oldMatches = batch.state().rows(matched);
        batch.state()
                .add(
                        matched,
                        "SELECT DISTINCT %s, %s FROM %s ANTI JOIN (%s) USING (%1$s)"
                                .formatted(ID, StateTable.EXPIRES, pairs, oldMatches));
        String unmatched = Sql.template(
                """
                SELECT * FROM ((${oldLeft}) UNION ALL BY NAME (${newLeft}))
                ANTI JOIN (SELECT ${id} FROM (${oldMatches}) UNION ALL SELECT ${id} FROM ${pairs}) USING (${id})
                WHERE ${expires} <= ${watermark}""",
                Map.of(
                        "oldLeft",
                        oldLeft,
                        "newLeft",
                        newLeft,
                        "id",
                        ID,
                        "oldMatches",
                        oldMatches,
                        "pairs",
                        pairs,
                        "expires",
                        StateTable.EXPIRES,
                        "watermark",
                        batch.newWatermark()));
        return session.materialize(joined + "((FROM " + pairs + ") UNION ALL BY NAME (" + unmatched + "))")
                .query();
    }

    private String pairs(String leftQuery, String rightQuery) {
        Stream<String> leftColumns = Stream.concat(
                        left.columns().stream().map(Column::sql), Stream.of(Lineage.COLUMN, ID, StateTable.EXPIRES))
                .map(column -> "_silt_left." + column);
        Stream<String> rightColumns = added.entrySet().stream()
                .map(column -> "_silt_right." + column.getKey().sql() + " AS "
                        + column.getValue().sql());
        String keys = spec.keys().stream()
                .map(key -> "_silt_left.%1$s = _silt_right.%1$s".formatted(quote(key)))
                .collect(joining(" AND "));
        // Both sides expire the same lag after their event time.
        String near = "abs(_silt_left.%1$s - _silt_right.%1$s) <= %2$s"
                .formatted(StateTable.EXPIRES, Micros.of(spec.within()));
        return "SELECT %s FROM (%s) _silt_left JOIN (%s) _silt_right ON %s AND %s"
                .formatted(
                        Stream.concat(leftColumns, rightColumns).collect(joining(", ")),
                        leftQuery,
                        rightQuery,
                        keys,
                        near);
    }
}
