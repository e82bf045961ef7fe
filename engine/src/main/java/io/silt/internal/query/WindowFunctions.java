package io.silt.internal.query;

import static io.silt.internal.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import io.silt.internal.operator.ordered.OrderedOperator;
import io.silt.internal.operator.ordered.OrderedSpec;
import io.silt.internal.operator.ordered.WindowCall;
import io.silt.internal.query.graph.StatefulNode;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Projection;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Value;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.query.time.TimeColumn;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.TypeParser;
import io.silt.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles the window functions of a SELECT. Those with the same partition, order and kind of history share a step. */
final class WindowFunctions {
    private record Window(List<String> keys, @Nullable String time, List<String> order, boolean isBoundedInTime) {
        static Window of(WindowReader.Call call) {
            return call.time() == null
                    ? new Window(call.keys(), null, List.of(), false)
                    : new Window(
                            call.keys(),
                            call.time(),
                            call.call().order(),
                            call.call().isBoundedInTime());
        }
    }

    private record Result(JsonNode written, WindowReader.Call call, Value value) {}

    private final Select select;
    private final Graph graph;
    private final Projection projection;
    private final List<Result> results = new ArrayList<>();

    WindowFunctions(Select select, Graph graph) {
        this.select = select;
        this.graph = graph;
        this.projection = new Projection(graph, select.rows());
    }

    /** What is left of the SELECT, over rows that have the functions' results. */
    Select compile() {
        // In the order of their text, so that moving one changes no name.
        Map<String, JsonNode> calls = new TreeMap<>();
        select.results()
                .flatMap(Syntax::outsideSubqueries)
                .filter(node -> Syntax.is(node, "WINDOW"))
                .forEach(node -> calls.put(graph.render(node), node));
        for (JsonNode node : calls.values()) {
            WindowReader.Call call = new WindowReader(node, select.rows(), projection, graph).read();
            results.add(new Result(
                    node,
                    call,
                    graph.value(
                            projection.reserve(select.nameFor(node, "result")),
                            call.call().type())));
        }
        List<JsonNode> items = select.items().stream().map(this::overResults).toList();
        JsonNode qualify = overResults(select.qualify());

        Relation rows = projection.build(select.filter());
        Map<Window, List<Result>> steps = results.stream()
                .collect(groupingBy(result -> Window.of(result.call()), LinkedHashMap::new, Collectors.toList()));
        // Whole partitions go last, or their rows would wait twice.
        for (Window window : steps.keySet().stream()
                .sorted(Comparator.comparing(each -> each.time() == null))
                .toList()) {
            rows = step(rows, window, requireNonNull(steps.get(window)));
        }
        return new Select(rows, items, qualify, NullNode.instance);
    }

    private JsonNode overResults(JsonNode expression) {
        return projection.carry(
                expression,
                node -> results.stream()
                        .filter(result -> Trees.same(result.written(), node))
                        .map(Result::value)
                        .findFirst());
    }

    private Relation step(Relation rows, Window window, List<Result> sharing) {
        Value key = Optional.ofNullable(sharing.get(0).call().settledKey())
                .map(rows::value)
                .orElse(null);
        Value holder = window.time() == null ? requireNonNull(key) : rows.value(window.time());
        TimeColumn time = holder.settled().orElseThrow();
        OrderedSpec.Timing timing = window.time() == null
                ? new OrderedSpec.WholePartitions(time.settles(quote(holder.column())))
                : new OrderedSpec.ByEventTime(
                        micros(holder),
                        time.lag(),
                        key == null ? null : lastOfKey(key, time),
                        graph.spec().forgetAfter());
        Map<Column, WindowCall> calls = new LinkedHashMap<>();
        sharing.forEach(result -> calls.put(
                new Column(
                        result.value().column(),
                        TypeParser.stored(graph.storedType(result.value().type()))),
                result.call().call()));
        List<String> inputs = sharing.stream()
                .flatMap(result -> result.call().inputs().stream())
                .distinct()
                .sorted()
                .toList();
        OrderedSpec spec = new OrderedSpec(window.keys(), calls, inputs, timing);
        StatefulNode step =
                graph.add(new OrderedOperator(spec, rows.timedBy(null)), List.of(rows), projection.describe());
        List<Value> held = rows.heldBy(holder, window.time() == null ? time : time.delayed(spec.lookahead()));
        return new Relation(
                step,
                Stream.concat(held.stream(), sharing.stream().map(Result::value))
                        .toList());
    }

    private static String micros(Value time) {
        return "epoch_us(" + quote(time.column()) + ")";
    }

    private static String lastOfKey(Value key, TimeColumn time) {
        return "(%s + %s)"
                .formatted(
                        micros(key),
                        time.offset()
                                .minus(key.settled().orElseThrow().offset())
                                .most());
    }
}
