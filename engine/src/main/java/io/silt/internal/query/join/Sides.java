package io.silt.internal.query.join;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.operator.join.JoinSide;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Projection;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Scope;
import io.silt.internal.query.relation.Value;
import io.silt.internal.query.syntax.Trees;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The two streams of a join, with no more columns than their SELECT uses, and with none of one name on both sides. */
public record Sides(Scope left, Scope right) {
    /** Two expressions that must be equal, one over each side. */
    record Key(JsonNode left, JsonNode right) {}

    /** One side as its operator takes it. */
    record Prepared(Relation rows, JoinSide side, Value time, String reads) {}

    public static Sides of(Scope left, Scope right, JsonNode select, Graph graph) {
        Scope first = narrowed(left, List.of(), select, graph);
        return new Sides(first, narrowed(right, first.rows().columns(), select, graph));
    }

    private static Scope narrowed(Scope scope, List<String> avoided, JsonNode select, Graph graph) {
        Projection projection = new Projection(graph, scope.rows(), avoided);
        List<Scope.Name> names = scope.carriedBy(projection, select);
        return new Scope(projection.build(), names);
    }

    public Sides swapped() {
        return new Sides(right, left);
    }

    /** Resolves the names of both sides, and those of the left first. */
    public JsonNode resolve(JsonNode expression) {
        return new Scope(
                        left.rows(),
                        Stream.concat(left.names().stream(), right.names().stream())
                                .toList())
                .resolve(expression);
    }

    /** The operands of a comparison of one side with the other. */
    Optional<Key> operands(JsonNode comparison) {
        JsonNode first = comparison.path("left");
        JsonNode second = comparison.path("right");
        return Stream.of(new Key(first, second), new Key(second, first))
                .filter(key -> left.rows().suffices(key.left()) && right.rows().suffices(key.right()))
                .findFirst();
    }

    /** The key that a condition is, unless comparing it takes a cast that a row could fail. */
    Optional<Key> key(JsonNode condition, Graph graph) {
        return operands(condition)
                .filter(any -> Trees.type(condition).equals("COMPARE_EQUAL"))
                .filter(key -> {
                    String first = graph.typeOf(key.left(), left.rows());
                    String second = graph.typeOf(key.right(), right.rows());
                    return first.equals(second)
                            ? !first.equals("INTERVAL")
                            : Stream.of("(TINY|SMALL|BIG)INT|INTEGER|FLOAT|DOUBLE", "DATE|TIMESTAMP.*")
                                    .anyMatch(kind -> first.matches(kind) && second.matches(kind));
                });
    }

    /**
     * Gives the left side its keys and its time. The operators take a time that never trails the watermark, so one that
     * does is moved on by {@code lag}.
     *
     * @param avoided the columns of the other side
     */
    Prepared prepareLeft(List<JsonNode> keys, JsonNode time, long lag, List<String> avoided, Graph graph) {
        Projection projection = new Projection(graph, left.rows(), avoided);
        left.rows().values().forEach(value -> projection.carry(value.read()));
        List<String> keyColumns =
                keys.stream().map(key -> projection.column(key, "key").column()).toList();
        Value instant = projection.instant(time, lag, "time");
        Relation rows = projection.build();
        return new Prepared(
                rows,
                new JoinSide(rows.timedBy(instant), keyColumns),
                projection.added(time).orElse(instant),
                projection.describe());
    }
}
