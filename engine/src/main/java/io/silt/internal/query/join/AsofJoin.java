package io.silt.internal.query.join;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.operator.join.AsofJoinOperator;
import io.silt.internal.operator.join.JoinType;
import io.silt.internal.query.graph.StatefulNode;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Scope;
import io.silt.internal.query.relation.Value;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.query.time.TimeColumn;
import java.util.List;
import java.util.stream.Stream;

/** Compiles an ASOF JOIN of two streams. */
public record AsofJoin(Sides sides, JsonNode written, Graph graph) {
    private static final String FORM =
            "an ASOF JOIN of streams takes equal keys of one type, and one comparison of the two event times, "
                    + "as in ON a.key = b.key AND a.eventTime >= b.eventTime. Both streams need a watermark";

    public Relation compile(JoinType type, List<JsonNode> conditions) {
        List<Sides.Key> keys = conditions.stream()
                .flatMap(condition -> sides.key(condition, graph).stream())
                .toList();
        List<JsonNode> others = conditions.stream()
                .filter(condition -> sides.key(condition, graph).isEmpty())
                .toList();
        if (others.size() != 1) {
            throw new Refusal(written, FORM);
        }
        JsonNode comparison = others.get(0);
        Sides.Key times = sides.operands(comparison).orElseThrow(() -> new Refusal(comparison, FORM));
        AsofJoinOperator.Match match = match(comparison, times.left().equals(comparison.path("left")));
        TimeColumn leftTime = settled(times.left(), sides.left());
        long lag =
                Math.max(leftTime.lag(), settled(times.right(), sides.right()).lag());

        Sides.Prepared left = sides.prepareLeft(
                keys.stream().map(Sides.Key::left).toList(),
                times.left(),
                lag,
                sides.right().rows().columns(),
                graph);
        Sides.Prepared right = sides.swapped()
                .prepareLeft(
                        keys.stream().map(Sides.Key::right).toList(),
                        times.right(),
                        lag,
                        left.rows().columns(),
                        graph);
        AsofJoinOperator operator = Refusal.at(
                written,
                () -> new AsofJoinOperator(
                        type, left.side(), right.side(), match, graph.spec().forgetAfter()));
        StatefulNode step =
                graph.add(operator, List.of(left.rows(), right.rows()), left.reads() + " with " + right.reads());

        TimeColumn delayed = leftTime.delayed(lag - leftTime.lag() + operator.watermarkLag());
        Stream<Value> ofLeft = left.rows().values().stream()
                .map(value -> operator.output().eventTime() == null
                        ? value.withTime(null)
                        : value.mapTime(time -> time.heldBy(delayed)));
        return new Relation(
                step,
                Stream.concat(ofLeft, right.rows().values().stream().map(value -> value.withTime(null)))
                        .toList());
    }

    private TimeColumn settled(JsonNode time, Scope side) {
        return graph.timeOf(time, side.rows())
                .filter(TimeColumn::isNeverNull)
                .orElseThrow(() -> new Refusal(written, FORM));
    }

    private static AsofJoinOperator.Match match(JsonNode comparison, boolean leftComesFirst) {
        return switch (Trees.type(comparison)) {
            case "COMPARE_GREATERTHANOREQUALTO" ->
                leftComesFirst ? AsofJoinOperator.Match.AT_OR_BEFORE : AsofJoinOperator.Match.AT_OR_AFTER;
            case "COMPARE_GREATERTHAN" -> leftComesFirst ? AsofJoinOperator.Match.BEFORE : AsofJoinOperator.Match.AFTER;
            case "COMPARE_LESSTHANOREQUALTO" ->
                leftComesFirst ? AsofJoinOperator.Match.AT_OR_AFTER : AsofJoinOperator.Match.AT_OR_BEFORE;
            case "COMPARE_LESSTHAN" -> leftComesFirst ? AsofJoinOperator.Match.AFTER : AsofJoinOperator.Match.BEFORE;
            default -> throw new Refusal(comparison, FORM);
        };
    }
}
