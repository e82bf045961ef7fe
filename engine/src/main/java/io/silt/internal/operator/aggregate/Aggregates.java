package io.silt.internal.operator.aggregate;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.operator.Binder;
import io.silt.internal.operator.errors.FailingRows;
import io.silt.internal.operator.errors.FallibleQuery;
import io.silt.internal.operator.errors.Probe;
import io.silt.internal.pipeline.Origin;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The aggregate expressions of a query, in three stages: what a batch adds to the state, how the state shrinks, and the
 * results. If every function can be merged the state holds partial results; otherwise it holds the rows.
 */
final class Aggregates {
    /** The result column that says whether a group meets {@code having}. */
    static final String KEEP = "_silt_keep";

    /** The column of the state that orders its rows, where it holds them. */
    static final String SEQUENCE = "_silt_sequence";

    private static final Set<String> ORDER_SENSITIVE = Set.of(
            "first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "group_concat", "listagg");

    private final Syntax syntax;
    private final Map<String, JsonNode> expressions = new LinkedHashMap<>();
    private final List<Column> columns = new ArrayList<>();
    private final PartialState partials;
    private final List<Probe.Expression> arguments;
    private final List<Column> inputs;
    private final Map<String, String> results = new LinkedHashMap<>();
    private final boolean mergeable;
    private final boolean havingAggregates;

    /**
     * @param keyed a query without rows: the input, with the window's columns
     * @param mayMerge whether the state may hold a partial result of a call
     */
    Aggregates(
            AggregationSpec spec,
            String keyed,
            List<String> keys,
            Predicate<JsonNode> mayMerge,
            Binder binder,
            Origin origin) {
        this.syntax = binder.syntax();
        Session session = binder.session();
        UnaryOperator<String> grouped =
                expression -> "SELECT " + expression + " AS result FROM (" + keyed + ")" + groupBy(keys);
        spec.aggregates()
                .forEach((name, sql) -> columns.add(origin.check("aggregate." + name, () -> {
                    JsonNode expression = define(name, sql);
                    if (!syntax.hasAggregate(expression)) {
                        throw new IllegalArgumentException(
                                "'" + sql
                                        + "' has no aggregate function. To keep a column, add it to groupBy or write any_value(...)");
                    }
                    return new Column(
                            name,
                            session.schemaOf(grouped.apply(syntax.render(expression)))
                                    .columns()
                                    .get(0)
                                    .type());
                })));
        String having = requireNonNullElse(spec.having(), "true");
        this.havingAggregates = origin.check("having", () -> {
            if (!session.describe(grouped.apply(syntax.render(define(KEEP, having))))
                    .get(0)
                    .getValue()
                    .equals("BOOLEAN")) {
                throw new IllegalArgumentException("'" + having + "' is not a condition");
            }
            return syntax.hasAggregate(syntax.expression(having));
        });

        Partials split = new Partials(
                syntax,
                expression -> session.describe(grouped.apply(expression)).get(0).getValue());
        this.mergeable = merge(split, mayMerge);
        this.arguments = computedArguments();
        if (!arguments.isEmpty()) {
            results.put(KEEP, split.unlessFailed(requireNonNull(results.get(KEEP))));
        }
        this.partials = split.state();
        this.inputs = session.schemaOf(keyed).columns().stream()
                .filter(column -> !column.name().startsWith(Lineage.PREFIX)
                        && keys.stream().noneMatch(column.name()::equalsIgnoreCase))
                .filter(column -> expressions.values().stream()
                        .anyMatch(expression -> Syntax.mentions(expression, column.name())))
                .toList();
        if (!mergeable) {
            expressions.forEach((name, expression) ->
                    results.put(name, syntax.render(withoutFailingVariances(inArrivalOrder(expression)))));
        }
    }

    /** Parses an expression, in which the names of earlier aggregates stand for them. */
    private JsonNode define(String name, String sql) {
        ObjectNode written = syntax.expression(sql);
        if (Syntax.nodes(written)
                .anyMatch(
                        node -> Syntax.is(node, "WINDOW") || Syntax.is(node, "STAR") || Syntax.is(node, "SUBQUERY"))) {
            throw new IllegalArgumentException(
                    "OVER, COLUMNS and subqueries would see only the groups of one batch. Use them in a query on the finished table");
        }
        JsonNode expression = Syntax.rewrite(
                written,
                node -> syntax.isAggregate(node)
                        ? Optional.of(guardedByFilter(node))
                        : expressions.entrySet().stream()
                                .filter(earlier -> Syntax.columnPath(node)
                                        .equals(List.of(earlier.getKey().toLowerCase(Locale.ROOT))))
                                .<JsonNode>map(earlier -> withAliasOf(node, earlier.getValue()))
                                .findFirst());
        expressions.put(name, expression);
        return expression;
    }

    /** DuckDB evaluates a call's arguments even for the rows that its FILTER leaves out, and would fail on those. */
    private JsonNode guardedByFilter(ObjectNode call) {
        if (!call.hasNonNull("filter")) {
            return call;
        }
        ObjectNode guarded = call.deepCopy();
        ArrayNode arguments = guarded.putArray("children");
        for (JsonNode argument : call.path("children")) {
            boolean mayFail = !Syntax.is(argument, "COLUMN_REF")
                    && Syntax.nodes(argument).anyMatch(node -> Syntax.is(node, "COLUMN_REF"));
            arguments.add(
                    mayFail
                            ? syntax.expression("CASE WHEN %s THEN %s END"
                                    .formatted(syntax.render(call.path("filter")), syntax.render(argument)))
                            : argument);
        }
        return guarded;
    }

    // An alias is how the tree names the field of a struct or a named argument.
    private static ObjectNode withAliasOf(JsonNode replaced, JsonNode replacement) {
        return replacement
                .<ObjectNode>deepCopy()
                .put("alias", replaced.path("alias").asText());
    }

    private boolean merge(Partials split, Predicate<JsonNode> mayMerge) {
        AtomicBoolean all = new AtomicBoolean(true);
        // By name, so that the state's columns keep their meaning when the aggregates are reordered.
        List<String> names =
                new ArrayList<>(new TreeSet<>(columns.stream().map(Column::name).toList()));
        names.add(KEEP);
        for (String name : names) {
            results.put(name, syntax.render(Syntax.rewrite(requireNonNull(expressions.get(name)), node -> {
                if (!syntax.isAggregate(node)) {
                    return Optional.empty();
                }

                Optional<String> merged =
                        mayMerge.test(node) ? split.merge(node.deepCopy().put("alias", "")) : Optional.empty();
                all.compareAndSet(true, merged.isPresent());
                return Optional.of(merged.map(sql -> withAliasOf(node, syntax.expression(sql)))
                        .orElse(node));
            })));
        }
        return all.get();
    }

    private static JsonNode inArrivalOrder(JsonNode expression) {
        JsonNode copy = expression.deepCopy();
        for (ObjectNode call : Syntax.nodes(copy).toList()) {
            if (ORDER_SENSITIVE.contains(Syntax.functionName(call))
                    && !call.path("distinct").asBoolean()) {
                call.withObjectProperty("order_bys")
                        .withArrayProperty("orders")
                        .addObject()
                        .put("type", "ASCENDING")
                        .put("null_order", "ORDER_DEFAULT")
                        .set("expression", Syntax.column(SEQUENCE));
            }
        }
        return copy;
    }

    private JsonNode withoutFailingVariances(JsonNode expression) {
        return Syntax.rewrite(
                expression, node -> Variance.of(node, syntax).map(sql -> withAliasOf(node, syntax.expression(sql))));
    }

    /** What the calls evaluate for each row, unless that is a plain column or a constant. */
    private List<Probe.Expression> computedArguments() {
        Map<String, Probe.Expression> found = new LinkedHashMap<>();
        expressions.forEach((name, expression) -> Syntax.nodes(expression)
                .filter(syntax::isAggregate)
                .flatMap(call -> Stream.of(
                                call.path("children").valueStream(),
                                Stream.of(call.path("filter")),
                                call.at("/order_bys/orders").valueStream().map(order -> order.path("expression")))
                        .flatMap(operands -> operands))
                .filter(operand ->
                        operand.isObject() && !Syntax.is(operand, "COLUMN_REF") && !Syntax.is(operand, "CONSTANT"))
                .map(operand -> syntax.render(operand.<ObjectNode>deepCopy().put("alias", "")))
                .forEach(sql -> found.putIfAbsent(sql, Probe.Expression.rendered(keyOf(name), sql))));
        return List.copyOf(found.values());
    }

    private static String keyOf(String name) {
        return name.equals(KEEP) ? "having" : "aggregate." + name;
    }

    List<Probe.Expression> arguments() {
        return arguments;
    }

    /** Where the state holds the rows, one whose argument fails must do so now, and not later with its whole group. */
    String evaluatingArguments(String rows) {
        return Probe.evaluatingAll(rows, arguments);
    }

    /** The results of the groups of some state. TRY takes no aggregate, so the calls are evaluated before it. */
    Probe probeOfResults(List<String> keys, Session session) {
        Syntax now = new Syntax(session);
        List<String> calls = new ArrayList<>();
        List<Probe.Expression> probed = new ArrayList<>();
        results.forEach((name, result) -> {
            String sql = now.render(Syntax.rewrite(now.expression(result), node -> {
                if (!now.isAggregate(node)) {
                    return Optional.empty();
                }
                calls.add(now.render(node.deepCopy().put("alias", "")) + " AS _silt_call" + calls.size());
                return Optional.of(withAliasOf(node, Syntax.column("_silt_call" + (calls.size() - 1))));
            }));
            probed.add(new Probe.Expression(
                    Probe.Expression.rendered(keyOf(name), now.render(requireNonNull(expressions.get(name))))
                            .name(),
                    new Schema(columns)
                            .find(name)
                            .map(column -> GroupResults.fitted(sql, column.type()))
                            .orElse(sql)));
        });
        return Probe.over(state -> select(keys, calls.stream(), state) + groupBy(keys), probed);
    }

    List<Column> columns() {
        return columns;
    }

    /** The columns that the expressions read, beside the keys. */
    List<Column> inputs() {
        return inputs;
    }

    boolean isMergeable() {
        return mergeable;
    }

    /** Whether any call of an aggregate function reads a column. */
    boolean hasCallOn(String column) {
        return expressions.values().stream()
                .flatMap(Syntax::nodes)
                .anyMatch(node -> syntax.isAggregate(node) && Syntax.mentions(node, column));
    }

    /** Whether {@code having} needs state of its own. */
    boolean havingAggregates() {
        return havingAggregates;
    }

    /** What a batch's rows add to the state. */
    String prepare(String rows, List<String> keys, long batch) {
        if (mergeable) {
            return partials.of(rows, keys);
        }
        String sequence = "{batch: %s::BIGINT, arrival: %s, row_id: %s} AS %s"
                .formatted(batch, Lineage.ARRIVAL, Lineage.ROW, SEQUENCE);
        return select(
                keys, Stream.concat(inputs.stream().map(Column::sql), Stream.of(sequence)), evaluatingArguments(rows));
    }

    String fold(String state, List<String> keys) {
        return mergeable ? partials.fold(state, keys) : state;
    }

    /** Turns stored rows into partial results, if they were stored before those could hold distinct values. */
    String upgrade(String stored, List<String> storedColumns, Session session) {
        if (!mergeable || !storedColumns.contains(SEQUENCE)) {
            return stored;
        }
        Schema read = new Schema(inputs);
        List<String> keys = storedColumns.stream()
                .filter(column -> !column.equals(SEQUENCE) && read.find(column).isEmpty())
                .toList();
        FailingRows.Split split = new FailingRows(
                        "aggregate",
                        FallibleQuery.of(rows -> partials.ofEach(rows, keys), Probe.over(rows -> rows, arguments)),
                        "SELECT *, %s FROM (%s)".formatted(Lineage.start("0", "NULL::TIMESTAMPTZ"), stored),
                        session,
                        false)
                .split();
        return Sql.unionByName(
                split.result().query(),
                select(keys, Stream.of(FailingRows.DETAIL + " AS " + Partials.FAILURE), split.failed()));
    }

    /** The keys, the results, and {@link #KEEP}. */
    String finish(String state, List<String> keys) {
        // Named only afterwards, since a result may have the name of an input column that another one reads.
        List<String> names = List.copyOf(expressions.keySet());
        String inner = select(
                        keys,
                        names.stream().map(name -> results.get(name) + " AS _silt_result" + names.indexOf(name)),
                        state)
                + groupBy(keys);
        return select(
                keys, names.stream().map(name -> "_silt_result" + names.indexOf(name) + " AS " + quote(name)), inner);
    }

    static String select(List<String> keys, Stream<String> items, String from) {
        return Stream.concat(keys.stream().map(Sql::quote), items)
                .collect(joining(", ", "SELECT ", " FROM (" + from + ")"));
    }

    static String groupBy(List<String> keys) {
        return " GROUP BY " + (keys.isEmpty() ? "()" : commas(keys, Sql::quote));
    }
}
