package io.silt.internal.query.join;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.operator.join.JoinOperator;
import io.silt.internal.operator.join.JoinType;
import io.silt.internal.operator.join.TimeBounds;
import io.silt.internal.query.graph.StatefulNode;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Scope;
import io.silt.internal.query.relation.Value;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.query.time.JoinBounds;
import io.silt.internal.query.time.TimeColumn;
import io.silt.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Compiles a join of two streams whose conditions bound how far apart their times are. */
public record StreamJoin(Sides sides, JsonNode written, Graph graph) {
    /** @param exact the conditions that say no more than the range does */
    private record Bounds(Value left, Value right, TimeColumn.Range range, List<JsonNode> exact) {}

    /** {@code implied} are conditions that the pairs must meet later on. Any keys and bounds among them are used. */
    public Relation compile(JoinType type, List<JsonNode> conditions, List<JsonNode> implied) {
        if (conditions.stream().flatMap(Syntax::nodes).anyMatch(node -> Syntax.is(node, "SUBQUERY"))) {
            throw new Refusal(
                    written,
                    "a join of two streams takes no subquery in its condition. Join the lookup with one of them first");
        }
        List<JsonNode> all =
                Stream.concat(conditions.stream(), implied.stream()).toList();
        Bounds bounds = narrowestBounds(all);
        List<JsonNode> open = all.stream()
                .filter(condition -> !bounds.exact().contains(condition))
                .toList();
        List<Sides.Key> keys = open.stream()
                .flatMap(condition -> sides.key(condition, graph).stream())
                .distinct()
                .toList();
        JsonNode rest = Trees.and(open.stream()
                .filter(condition -> conditions.contains(condition)
                        && sides.key(condition, graph).isEmpty())
                .toList());

        TimeColumn leftTime = bounds.left().settled().orElseThrow();
        TimeColumn rightTime = bounds.right().settled().orElseThrow();
        Sides.Prepared left = sides.prepareLeft(
                keys.stream().map(Sides.Key::left).toList(),
                bounds.left().read(),
                leftTime.lag(),
                sides.right().rows().columns(),
                graph);
        Sides.Prepared right = sides.swapped()
                .prepareLeft(
                        keys.stream().map(Sides.Key::right).toList(),
                        bounds.right().read(),
                        rightTime.lag(),
                        left.rows().columns(),
                        graph);
        long shift = rightTime.lag() - leftTime.lag();
        TimeBounds apart =
                new TimeBounds(bounds.range().least() + shift, bounds.range().most() + shift);
        JoinOperator operator = new JoinOperator(
                type, left.side(), right.side(), apart, rest.isObject() ? graph.render(rest) : null, graph.syntax());
        StatefulNode step =
                graph.add(operator, List.of(left.rows(), right.rows()), left.reads() + " with " + right.reads());

        String side = String.valueOf(step.number());
        Stream<Value> ofLeft = left.rows().heldBy(left.time(), leftTime.delayed(apart.leftLag())).stream()
                .map(value -> type.writesUnmatchedRight() ? value.mapTime(time -> time.absentWith(side)) : value);
        Stream<Value> ofRight = right.rows().heldBy(right.time(), rightTime.delayed(apart.rightLag())).stream()
                .map(value -> value.mapTime(time -> time.at(time.offset().plus(bounds.range()))))
                .map(value -> type.writesUnmatchedLeft() ? value.mapTime(time -> time.absentWith("-" + side)) : value);
        return new Relation(step, (type.writesPairs() ? Stream.concat(ofLeft, ofRight) : ofLeft).toList());
    }

    private Bounds narrowestBounds(List<JsonNode> conditions) {
        if (times(sides.left()).isEmpty() || times(sides.right()).isEmpty()) {
            throw new Refusal(
                    written,
                    "a join of streams needs an event time on both sides. Give each stream a watermark, and bound the two times, "
                            + "as in b.eventTime BETWEEN a.eventTime AND a.eventTime + INTERVAL 1 HOUR");
        }
        Bounds narrowest = times(sides.left()).stream()
                .flatMap(left ->
                        times(sides.right()).stream().flatMap(right -> bounds(left, right, conditions).stream()))
                .min(Comparator.comparingLong(
                        bounds -> bounds.range().most() - bounds.range().least()))
                .orElseThrow(
                        () -> new Refusal(
                                written,
                                "this join does not bound how far apart the two event times are, in both directions, so every row would have to be kept for good. "
                                        + "Add to its condition something like b.eventTime BETWEEN a.eventTime AND a.eventTime + INTERVAL 1 HOUR. For the latest row before a time, use ASOF JOIN"));
        if (narrowest.range().least() > narrowest.range().most()) {
            throw new Refusal(
                    written, "no two times meet this join's bounds. In BETWEEN, the earlier time comes first");
        }
        return narrowest;
    }

    private static List<Value> times(Scope side) {
        return side.rows().values().stream()
                .filter(value -> value.settled().isPresent())
                .toList();
    }

    private Optional<Bounds> bounds(Value left, Value right, List<JsonNode> conditions) {
        JoinBounds bounds = new JoinBounds(
                seenFrom(left, sides.left().rows()),
                seenFrom(right, sides.right().rows()),
                graph.constants());
        List<JsonNode> exact = new ArrayList<>();
        for (JsonNode condition : conditions) {
            if (bounds.add(condition)) {
                exact.add(condition);
            }
        }
        return bounds.range().map(range -> new Bounds(left, right, range, exact));
    }

    /** The times of expressions over a side, with their offsets from one of its columns. */
    private Function<JsonNode, Optional<TimeColumn>> seenFrom(Value time, Relation side) {
        Relation relative =
                new Relation(side.node(), side.heldBy(time, time.settled().orElseThrow()));
        return expression -> side.suffices(expression) ? graph.timeOf(expression, relative) : Optional.empty();
    }
}
