package io.silt.internal.query;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.OutputMode;
import io.silt.internal.operator.PartitionValues;
import io.silt.internal.operator.aggregate.AggregateOperator;
import io.silt.internal.pipeline.Origin;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.QuerySpec;
import io.silt.internal.pipeline.step.WindowSpec;
import io.silt.internal.query.graph.StatefulNode;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Projection;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Value;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.TimeWindows;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.query.time.TimeColumn;
import io.silt.internal.query.time.TimeExpressions;
import io.silt.internal.schema.ReservedColumns;
import io.silt.internal.sql.Syntax;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles GROUP BY and the aggregate functions of a SELECT into one step. */
final class Aggregation {
    private static final String EXAMPLES =
            "time_bucket(INTERVAL 5 MINUTES, eventTime), date_trunc('day', eventTime), tumble, hop or session";

    private final GroupBy groupBy;
    private final Select select;
    private final OutputMode mode;
    private final QueryCompiler compiler;
    private final Graph graph;
    private final Projection projection;
    private final Map<JsonNode, Value> results = new LinkedHashMap<>();

    Aggregation(GroupBy groupBy, Select select, OutputMode mode, QueryCompiler compiler, Graph graph) {
        this.groupBy = groupBy;
        this.select = select;
        this.mode = mode;
        this.compiler = compiler;
        this.graph = graph;
        this.projection = new Projection(graph, select.rows());
    }

    /** What is left of the SELECT, over the groups. */
    Select compile() {
        groupBy.keys().forEach(key -> results.put(key, projection.column(key, select.nameFor(key, "key"))));
        List<String> keys =
                results.values().stream().map(Value::column).distinct().toList();
        GroupTiming timing = timing();
        results.replaceAll((key, value) -> mode == OutputMode.APPEND
                ? value.withTime(timeInGroups(key, timing))
                : value.withTime(null).withKey(value.column()));
        if (groupBy.window() != null && timing != null) {
            addBound(ReservedColumns.WINDOW_START, timing.windowStart());
            addBound(ReservedColumns.WINDOW_END, timing.holder());
        }
        Map<String, String> aggregates = aggregates(timing);

        Relation rows = projection.build(select.filter());
        AggregateOperator operator = new AggregateOperator(
                new AggregationSpec(timing == null ? null : timing.window(), keys, aggregates, null),
                mode,
                new AggregateOperator.Input(
                        rows.timedBy(timing == null ? null : timing.time()),
                        timing == null ? 0 : timing.lag(),
                        false,
                        false,
                        partitions()),
                graph.binder(),
                Origin.inCode(QuerySpec.KEY));
        StatefulNode step = graph.add(operator, List.of(rows), projection.describe());
        compiler.aggregates(new QueryCompiler.Groups(
                step,
                mode,
                results.values().stream()
                        .map(Value::key)
                        .filter(Objects::nonNull)
                        .distinct()
                        .toList(),
                timing == null || mode == OutputMode.COMPLETE || timing.takesLateRows()));
        return new Select(
                new Relation(step, results.values().stream().distinct().toList()),
                select.items().stream().map(this::overGroups).toList(),
                overGroups(groupBy.having()),
                overGroups(select.qualify()));
    }

    /** Null if no group is ever final, which only update and complete mode allow. */
    private @Nullable GroupTiming timing() {
        JsonNode window = groupBy.window();
        if (window != null) {
            WindowSpec spec = TimeWindows.specOf(window, graph.constants());
            JsonNode time = window.at("/children/0");
            return GroupTiming.ofWindow(
                    spec,
                    time,
                    settled(time)
                            .or(() -> Optional.of(TimeColumn.EVENT_TIME).filter(any -> mode == OutputMode.COMPLETE))
                            .orElseThrow(() -> new Refusal(
                                    window,
                                    compiler.whyUnsettled(graph.timeOf(time, select.rows()), "the time of a window"))),
                    projection);
        }
        Optional<JsonNode> soonest = groupBy.keys().stream()
                .filter(key -> mode != OutputMode.COMPLETE && settled(key).isPresent())
                .min(Comparator.comparingLong(key -> settled(key)
                        .map(time -> time.lag() + time.offset().most())
                        .orElseThrow()));
        if (soonest.isEmpty() && mode == OutputMode.APPEND) {
            Optional<TimeColumn> mayBeNull = groupBy.keys().stream()
                    .flatMap(key -> graph.timeOf(key, select.rows()).stream())
                    .findFirst();
            throw new Refusal(
                    groupBy.written(),
                    compiler.whyUnsettled(mayBeNull, "for a group to be final, one of its keys") + ". Group by "
                            + EXAMPLES
                            + ". Where the aggregation is the last step, outputMode update or complete also works");
        }
        return soonest.map(key -> GroupTiming.ofKey(key, settled(key).orElseThrow(), projection, graph))
                .orElse(null);
    }

    private Optional<TimeColumn> settled(JsonNode expression) {
        return graph.timeOf(expression, select.rows()).filter(TimeColumn::isNeverNull);
    }

    /** The time that a key, or the least or greatest of an expression, has in the rows of the groups. */
    private @Nullable TimeColumn timeInGroups(JsonNode expression, @Nullable GroupTiming timing) {
        TimeColumn time = graph.timeOf(expression, select.rows()).orElse(null);
        if (time == null || timing == null || mode != OutputMode.APPEND) {
            return null;
        }
        if (!Trees.same(expression, timing.of())) {
            return timing.inGroups(
                    time, time.offset().minus(settled(timing.of()).orElseThrow().offset()));
        }
        return groupBy.window() == null ? timing.holder() : timing.inGroups(time, TimeColumn.Range.ZERO);
    }

    private void addBound(String bound, @Nullable TimeColumn time) {
        Value value = graph.value(bound, TimeExpressions.INSTANT);
        results.put(
                Syntax.column(TimeWindows.TABLE, bound),
                mode == OutputMode.APPEND
                        ? value.withTime(time)
                        : value.withKey(bound.equals(ReservedColumns.WINDOW_START) ? bound : null));
    }

    /** The calls, by their column. They are taken in the order of their text, so that moving one changes no name. */
    private Map<String, String> aggregates(@Nullable GroupTiming timing) {
        Map<String, JsonNode> calls = new TreeMap<>();
        Stream.concat(select.results(), Stream.of(groupBy.having()))
                .flatMap(Syntax::outsideSubqueries)
                .filter(graph.syntax()::isAggregate)
                .forEach(call -> calls.put(graph.render(call), call));
        Map<String, String> aggregates = new LinkedHashMap<>();
        for (JsonNode call : calls.values()) {
            JsonNode anyTime = graph.syntax().expression("NULL::TIMESTAMPTZ");
            String type = graph.typeOf(
                    Trees.replace(call, node -> TimeWindows.boundOf(node).map(bound -> anyTime)), select.rows());
            boolean isExtreme = Syntax.functionName(call).matches("min|max")
                    && call.path("children").size() == 1
                    && !call.hasNonNull("filter");
            Value value = graph.value(projection.reserve(select.nameFor(call, "result")), type);
            results.put(call, value.withTime(isExtreme ? timeInGroups(call.at("/children/0"), timing) : null));
            aggregates.put(value.column(), graph.render(graph.stored(overProjection(call), type)));
        }
        return aggregates;
    }

    /** The operator reads no lookups, so a subquery becomes a column before it. */
    private JsonNode overProjection(JsonNode call) {
        Syntax.outsideSubqueries(call)
                .filter(node -> Syntax.is(node, "SUBQUERY"))
                .forEach(subquery -> projection.column(subquery, "value"));
        return Trees.replace(
                projection.carry(call), node -> TimeWindows.boundOf(node).map(Syntax::column));
    }

    /** The keys that partition the table. An upsert must take their empty text for the null that Delta stores. */
    private PartitionValues partitions() {
        return new PartitionValues(groupBy.keys().stream()
                .filter(key -> mode != OutputMode.APPEND && compiler.partitionsBy(select.nameFor(key, "")))
                .map(key -> requireNonNull(results.get(key)).column())
                .toList());
    }

    private JsonNode overGroups(JsonNode expression) {
        return Trees.replace(expression, node -> {
            Optional<JsonNode> result = results.entrySet().stream()
                    .filter(known -> Trees.same(known.getKey(), node))
                    .map(known -> known.getValue().read())
                    .findFirst();
            if (result.isEmpty() && Relation.columnOf(node).isPresent()) {
                throw new Refusal(
                        groupBy.written(),
                        "the column '" + Relation.columnOf(node).orElseThrow()
                                + "' must be in GROUP BY, or in an aggregate function");
            }
            return result;
        });
    }
}
