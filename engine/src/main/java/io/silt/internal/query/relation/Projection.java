package io.silt.internal.query.relation;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.operator.RowStream;
import io.silt.internal.operator.stateless.SqlOperator;
import io.silt.internal.pipeline.step.QuerySpec;
import io.silt.internal.query.graph.Node;
import io.silt.internal.query.graph.RowNode;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.query.time.TimeExpressions;
import io.silt.internal.schema.ReservedColumns;
import io.silt.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/** Collects the columns that the next step needs of a relation, and makes the row-wise step that gives just those. */
public final class Projection {
    // An aggregation would take such a column for the bound of an earlier window, and drop it.
    private static final List<String> BOUNDS = List.of(ReservedColumns.WINDOW_START, ReservedColumns.WINDOW_END);

    private record Item(JsonNode expression, Value value) {}

    private final Graph graph;
    private final Relation input;
    private final List<Item> items = new ArrayList<>();
    private final Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

    /** None of its columns gets one of the names {@code avoided}. */
    public Projection(Graph graph, Relation input, Collection<String> avoided) {
        this.graph = graph;
        this.input = input;
        taken.addAll(avoided);
    }

    public Projection(Graph graph, Relation input) {
        this(graph, input, List.of());
    }

    /** Adds a column of a query's result. A name that is taken gets a number, as in DuckDB. */
    public Value output(JsonNode expression, String name) {
        return add(expression, graph.typeOf(expression, input), unique(name, List.of()));
    }

    /** Adds a column of the table that {@link #build(JsonNode, JsonNode)} joins the rows with. */
    public Value joined(JsonNode reference, String type, String name) {
        return add(reference, type, reserve(name));
    }

    /** The column for an expression, which is added only once. {@code name} is used unless it is a column already. */
    public Value column(JsonNode expression, String name) {
        return added(expression)
                .orElseGet(() -> add(
                        expression,
                        graph.typeOf(expression, input),
                        input.readBy(expression)
                                .map(value -> unique(value.column(), BOUNDS))
                                .orElseGet(() -> reserve(name))));
    }

    /** A column with a time in the type of event times, moved on by some microseconds. */
    public Value instant(JsonNode time, long later, String name) {
        boolean isInstant = graph.typeOf(time, input).equals(TimeExpressions.INSTANT);
        JsonNode instant = isInstant ? time : graph.cast(time, "TIMESTAMPTZ");
        return column(
                later == 0 ? instant : Trees.fill(graph.syntax(), "$1 + to_microseconds(" + later + ")", instant),
                name);
    }

    /** A name for a column that the next step adds. */
    public String reserve(String name) {
        return unique(
                name, Stream.concat(BOUNDS.stream(), input.columns().stream()).toList());
    }

    /** The same expression over the projected rows. The columns that it reads are added. */
    public JsonNode carry(JsonNode expression) {
        return carry(expression, node -> Optional.empty());
    }

    /** Like {@link #carry(JsonNode)}, where the next step adds the columns that {@code computed} gives for some parts. */
    public JsonNode carry(JsonNode expression, Function<JsonNode, Optional<Value>> computed) {
        return Trees.replace(expression, node -> {
            if (Syntax.is(node, "SUBQUERY")) {
                // Its bare names are not resolved, since they may be its own tables'.
                input.values().stream()
                        .filter(value -> Syntax.mentions(node, value.column()))
                        .forEach(value -> column(value.read(), ""));
            }
            return computed.apply(node)
                    .or(() -> input.readBy(node).isPresent() ? Optional.of(column(node, "")) : added(node))
                    .map(Value::read);
        });
    }

    /** The column that was added for an expression, if any was. */
    public Optional<Value> added(JsonNode expression) {
        return items.stream()
                .filter(item -> Trees.same(item.expression(), expression))
                .map(Item::value)
                .findFirst();
    }

    private Value add(JsonNode expression, String type, String column) {
        Value plain = graph.value(column, type);
        Value value = input.readBy(expression)
                .map(plain::copying)
                .orElseGet(() -> plain.withTime(graph.timeOf(expression, input).orElse(null)));
        items.add(new Item(Trees.named(expression, ""), value));
        return value;
    }

    private String unique(String name, List<String> alsoAvoided) {
        String candidate = name;
        for (int number = 1;
                alsoAvoided.stream().anyMatch(candidate::equalsIgnoreCase) || !taken.add(candidate);
                number++) {
            candidate = name + "_" + number;
        }
        return candidate;
    }

    public Relation build() {
        return build(NullNode.instance);
    }

    /** The columns, of the rows that meet a condition. JSON's null stands for none. */
    public Relation build(JsonNode filter) {
        if (items.isEmpty()) {
            column(graph.syntax().expression("true"), "present");
        }
        if (filter.isObject()
                || items.stream()
                        .anyMatch(item -> input.readBy(item.expression()).isEmpty())) {
            return computing((ObjectNode) Relation.unqualified(select(Trees.rows(Relation.ROWS), filter)));
        }
        Map<String, String> origins = new LinkedHashMap<>();
        items.forEach(item -> origins.put(
                item.value().column(),
                input.readBy(item.expression()).orElseThrow().column()));
        return relation(RowNode.renaming(input.node(), origins));
    }

    /** Like {@link #build(JsonNode)}, from a join of the rows with lookups. */
    public Relation build(JsonNode from, JsonNode filter) {
        return computing(select(from, filter));
    }

    private ObjectNode select(JsonNode from, JsonNode filter) {
        List<JsonNode> list = items.stream()
                .<JsonNode>map(item -> Trees.named(
                        graph.stored(item.expression(), item.value().type()),
                        item.value().column()))
                .toList();
        return Trees.select(graph.syntax(), list, from).set("where_clause", filter);
    }

    private Relation computing(ObjectNode select) {
        RowStream rows = input.node().rows();
        return relation(RowNode.computing(
                input.node(), new SqlOperator(QuerySpec.KEY, select, rows.schema(), rows.noRows(), graph.binder())));
    }

    private Relation relation(Node node) {
        return new Relation(node, items.stream().map(Item::value).toList());
    }

    /**
     * The columns, for the fingerprint of a step that keeps them. Those that only a star selects are left out, so that a
     * source can gain a column. Rows that wait in the state are older than it, and rightly have null there.
     */
    public String describe() {
        return items.stream()
                .filter(item -> item.value().origin() == null
                        || graph.names(item.value().origin()))
                .map(item -> item.value().column() + " " + item.value().type()
                        + (input.readBy(item.expression()).isPresent() ? "" : " " + graph.render(item.expression())))
                .map(text -> text.replace(Relation.ROWS + ".", ""))
                .sorted()
                .collect(joining(", "));
    }
}
