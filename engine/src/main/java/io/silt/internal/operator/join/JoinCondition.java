package io.silt.internal.operator.join;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.errors.FallibleQuery;
import io.silt.internal.operator.errors.Probe;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What a join asks of a pair beside its keys and times. The parts that read one side only are tried on each row as it
 * comes, so that a bad value costs its own row, and not the pairs that it would be in.
 */
final class JoinCondition {
    private static final String STEP = "query";

    /**
     * What it asks of one side.
     *
     * @param filters what a row must meet to match any other, each evaluated only if those before it hold
     * @param operands what is computed of such a row, to be compared with the other side
     */
    record OfSide(List<String> filters, List<String> operands) {
        /** Whether a row can match, as SQL. */
        String canMatch() {
            return guarded(filters, "true");
        }

        /** Rejects the rows that make it fail, and hands the others to a query. */
        Session.Table check(String rows, UnaryOperator<String> query, OperatorContext context) {
            List<Probe.Expression> parts = new ArrayList<>();
            List<String> all =
                    Stream.concat(filters.stream(), operands.stream()).toList();
            for (int i = 0; i < all.size(); i++) {
                parts.add(new Probe.Expression(
                        Probe.Expression.rendered(STEP, all.get(i)).name(),
                        guarded(filters.subList(0, Math.min(i, filters.size())), all.get(i))));
            }
            return context.materialize(
                    STEP,
                    FallibleQuery.of(
                            some -> query.apply(Probe.evaluatingAll(some, parts)), Probe.over(some -> some, parts)),
                    rows);
        }
    }

    private final OfSide left;
    private final OfSide right;
    private final List<String> ofPairs;

    JoinCondition(String sql, Schema leftColumns, Schema rightColumns, Syntax syntax) {
        List<JsonNode> conjuncts = conjuncts(syntax.expression(sql)).toList();
        List<JsonNode> mixed = conjuncts.stream()
                .filter(part -> reads(part, leftColumns) && reads(part, rightColumns))
                .toList();
        this.left = new OfSide(
                rendered(conjuncts.stream().filter(part -> !reads(part, rightColumns)), syntax),
                rendered(mixed.stream().flatMap(part -> operands(part, leftColumns, rightColumns)), syntax));
        this.right = new OfSide(
                rendered(
                        conjuncts.stream().filter(part -> reads(part, rightColumns) && !reads(part, leftColumns)),
                        syntax),
                rendered(mixed.stream().flatMap(part -> operands(part, rightColumns, leftColumns)), syntax));
        this.ofPairs = rendered(mixed.stream(), syntax);
    }

    /** The condition that every pair meets. */
    JoinCondition() {
        this.left = new OfSide(List.of(), List.of());
        this.right = left;
        this.ofPairs = List.of();
    }

    private static Stream<JsonNode> conjuncts(JsonNode node) {
        return node.path("type").asText().equals("CONJUNCTION_AND")
                ? node.path("children").valueStream().flatMap(JoinCondition::conjuncts)
                : Stream.of(node);
    }

    private static boolean reads(JsonNode node, Schema side) {
        return Syntax.nodes(node)
                .map(Syntax::columnPath)
                .anyMatch(path -> !path.isEmpty() && side.find(path.get(0)).isPresent());
    }

    private static Stream<JsonNode> operands(JsonNode node, Schema own, Schema other) {
        if (Syntax.is(node, "COLUMN_REF") || Syntax.is(node, "LAMBDA") || !reads(node, own)) {
            return Stream.empty();
        }
        return reads(node, other)
                ? Probe.certainOperands(node).flatMap(operand -> operands(operand, own, other))
                : Stream.of(node);
    }

    private static List<String> rendered(Stream<JsonNode> nodes, Syntax syntax) {
        return nodes.map(syntax::render).toList();
    }

    // DuckDB evaluates the operands of AND in any order.
    private static String guarded(List<String> guards, String value) {
        return guards.stream().map(guard -> "CASE WHEN " + guard + " THEN ").collect(joining())
                + value
                + " END".repeat(guards.size());
    }

    OfSide left() {
        return left;
    }

    OfSide right() {
        return right;
    }

    /** Whether any part reads both sides. */
    boolean comparesSides() {
        return !ofPairs.isEmpty();
    }

    /** Hands the pairs that meet it to a query. One that makes it fail is rejected, and is no match. */
    Session.Table matches(String pairs, UnaryOperator<String> query, OperatorContext context) {
        String holds = guarded(ofPairs, "true");
        return context.materialize(
                STEP,
                FallibleQuery.of(
                        some -> query.apply("FROM (" + some + ") WHERE " + holds),
                        Probe.over(
                                some -> some,
                                List.of(new Probe.Expression(STEP + ": " + String.join(" AND ", ofPairs), holds)))),
                pairs);
    }
}
