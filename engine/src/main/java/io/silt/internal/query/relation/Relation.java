package io.silt.internal.query.relation;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.operator.EventTime;
import io.silt.internal.operator.RowStream;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.query.graph.Node;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.query.time.TimeColumn;
import io.silt.internal.sql.Syntax;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rows of a step. Once its names are resolved, an expression refers to their columns through {@link #ROWS}. */
public record Relation(Node node, List<Value> values) {
    public static final String ROWS = "_silt_in";

    public Relation {
        values = List.copyOf(values);
    }

    public List<String> columns() {
        return values.stream().map(Value::column).toList();
    }

    public Value value(String column) {
        return values.stream()
                .filter(value -> value.column().equalsIgnoreCase(column))
                .findFirst()
                .orElseThrow();
    }

    /** The column that an expression reads, if it does nothing else. */
    public Optional<Value> readBy(JsonNode expression) {
        return columnOf(Syntax.is(expression, "CAST") ? expression.path("child") : expression)
                .flatMap(column -> values.stream()
                        .filter(value -> value.column().equalsIgnoreCase(column))
                        .findFirst())
                .filter(value -> Trees.same(value.read(), expression));
    }

    /** Whether an expression reads these rows, and nothing else. */
    public boolean suffices(JsonNode expression) {
        return !Trees.isConstant(expression)
                && Syntax.nodes(expression)
                        .filter(node -> Syntax.is(node, "COLUMN_REF") || Syntax.is(node, "SUBQUERY"))
                        .allMatch(node ->
                                columnOf(node).filter(columns()::contains).isPresent());
    }

    /** The column that a resolved reference names; empty for any other node. */
    public static Optional<String> columnOf(JsonNode node) {
        return Syntax.is(node, "COLUMN_REF")
                        && node.at("/column_names/0").asText().equals(ROWS)
                ? Optional.of(node.at("/column_names/1").asText())
                : Optional.empty();
    }

    /** An expression without {@link #ROWS}, except where a subquery or a lambda could mean something else by a name. */
    public static JsonNode unqualified(JsonNode expression) {
        return Trees.replace(
                expression,
                node -> Syntax.is(node, "SUBQUERY") || shadows(node)
                        ? Optional.of(node)
                        : columnOf(node).map(Syntax::column));
    }

    private static boolean shadows(JsonNode node) {
        Set<String> parameters = Trees.parameters(node);
        return !parameters.isEmpty()
                && Syntax.nodes(node)
                        .flatMap(part -> columnOf(part).stream())
                        .anyMatch(column -> parameters.contains(column.toLowerCase(Locale.ROOT)));
    }

    /** The rows as an operator takes them, with one column for their event time. */
    public RowStream timedBy(@Nullable Value time) {
        RowStream rows = node.rows();
        EventTime eventTime = time == null
                ? null
                : new EventTime(
                        new WatermarkSpec(time.column(), Duration.ZERO, Duration.ZERO, null, false), rows.schema());
        return new RowStream(rows.schema(), rows.noRows(), eventTime, rows.provenance(), List.of());
    }

    /** The columns of rows that have waited for one of them to be settled, which is then known as {@code after}. */
    public List<Value> heldBy(Value holder, TimeColumn after) {
        return values.stream()
                .map(value -> value.column().equals(holder.column())
                        ? value.withTime(after.at(TimeColumn.Range.ZERO))
                        : value.mapTime(time -> time.heldBy(after)))
                .toList();
    }
}
