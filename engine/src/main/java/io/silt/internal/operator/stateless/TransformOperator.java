package io.silt.internal.operator.stateless;

import static io.silt.internal.sql.Sql.commas;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.Row;
import io.silt.SiltException;
import io.silt.Transform;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.StatelessOperator;
import io.silt.internal.operator.errors.FallibleQuery;
import io.silt.internal.operator.errors.Probe;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.schema.TypeParser;
import io.silt.internal.sql.JavaValues;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.util.Json;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Hands rows to a user's {@link Transform}, a slice at a time, and adds the columns that it returns. */
public final class TransformOperator implements StatelessOperator {
    private static final int SLICE = 10_000;
    private static final Set<String> WHOLE = Set.of("byte", "short", "integer", "long");

    private final Transform transform;
    private final TransformCalls calls;
    private final Schema input;
    private final Schema computed;
    private final Schema schema;
    private volatile boolean hasGivenWholeNumbers;

    public TransformOperator(Transform transform, Schema input) {
        this.transform = transform;
        this.calls = new TransformCalls(transform);
        this.input = input;
        this.computed = (Schema) TypeParser.stored("struct<" + transform.columns() + ">");
        List<Column> kept = input.columns().stream()
                .map(column -> computed.find(column.name()).orElse(column))
                .toList();
        this.schema = new Schema(kept)
                .plus(computed.columns().stream()
                        .filter(column -> input.find(column.name()).isEmpty())
                        .toList());
    }

    @Override
    public boolean passesThrough(String column) {
        return computed.find(column).isEmpty();
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public String apply(String rows, OperatorContext context) {
        Session session = context.session();
        Session.Table numbered = session.materialize(
                "SELECT *, row_number() OVER (ORDER BY " + Lineage.ORDER + ") - 1 AS _silt_n FROM (" + rows + ")");
        String results = session.load("_silt_n BIGINT, _silt_packed VARCHAR, _silt_failure VARCHAR", appender -> {
            for (long first = 0; first < numbered.rows(); first += SLICE) {
                List<Row> slice = JavaValues.rows(
                        session,
                        "SELECT %s FROM %s WHERE _silt_n >= %s AND _silt_n < %s ORDER BY _silt_n"
                                .formatted(commas(input.columns(), Column::sql), numbered, first, first + SLICE));
                long number = first;
                for (TransformCalls.Outcome outcome : withoutFractions(calls.apply(slice))) {
                    Row result = outcome.result();
                    appender.beginRow()
                            .append(number++)
                            .append(result == null ? null : pack(result))
                            .append(outcome.failure())
                            .endRow();
                }
            }
        });
        String called = "FROM %s JOIN %s USING (_silt_n)".formatted(numbered, results);
        context.rejectAsError(called, "_silt_failure IS NOT NULL", "_silt_failure");
        String columns = commas(
                schema.columns(), column -> (passesThrough(column.name()) ? "" : "_silt_computed.") + column.sql());
        String unpacked = JavaValues.unpack("_silt_packed", computed);
        FallibleQuery typed = FallibleQuery.of(
                some -> "SELECT %s, %s FROM (SELECT *, %s AS _silt_computed FROM (%s))"
                        .formatted(columns, Lineage.COLUMN, unpacked, some),
                Probe.over(
                        UnaryOperator.identity(),
                        List.of(new Probe.Expression("transform: storing its result as " + computed, unpacked))));
        return context.materialize("transform", typed, called + " WHERE _silt_failure IS NULL")
                .query();
    }

    /** DuckDB's cast would round a fraction. If a transform gives nothing else, it is its declaration that is wrong. */
    private List<TransformCalls.Outcome> withoutFractions(List<TransformCalls.Outcome> outcomes) {
        List<TransformCalls.Outcome> checked = outcomes.stream()
                .map(outcome -> Optional.ofNullable(outcome.result())
                        .flatMap(this::fraction)
                        .map(failure -> new TransformCalls.Outcome(null, failure))
                        .orElse(outcome))
                .toList();
        if (checked.stream().anyMatch(outcome -> outcome.result() != null)) {
            hasGivenWholeNumbers = true;
        }
        if (!hasGivenWholeNumbers
                && outcomes.size() > 1
                && outcomes.stream().allMatch(outcome -> outcome.result() != null)) {
            throw new SiltException(requireNonNull(checked.get(0).failure()));
        }
        return checked;
    }

    private Optional<String> fraction(Row row) {
        for (Column column : computed.columns()) {
            Object value = row.get(column.name());
            if ((value instanceof Double || value instanceof Float)
                    && WHOLE.contains(column.type().toString())) {
                return Optional.of("The transform %s declares '%s' but returned the fraction %s."
                        .formatted(transform.getClass().getName(), column, value));
            }
        }
        return Optional.empty();
    }

    private String pack(Row row) {
        ObjectNode packed = Json.object();
        computed.columns().forEach(column -> packed.set(column.name(), JavaValues.pack(row.get(column.name()))));
        return Json.write(packed);
    }
}
