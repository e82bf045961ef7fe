package io.silt.internal.operator.errors;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.QueryException;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.sql.Syntax;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Evaluates expressions at one place of a query under DuckDB's {@code TRY}, which finds all the rows that they fail on
 * in one pass.
 *
 * @param select given rows and a select list, the query that evaluates the list at that place
 */
public record Probe(List<Expression> expressions, BinaryOperator<String> select) {
    /** {@code name} is what a quarantine row calls it. */
    public record Expression(String name, String sql) {
        /** {@code sql} is in the parentheses that {@link Syntax#render} puts around it. */
        public static Expression rendered(String key, String sql) {
            return new Expression(key + ": " + sql.substring(1, sql.length() - 1), sql);
        }
    }

    /** Expressions over what {@code prepare} makes of the rows. */
    public static Probe over(UnaryOperator<String> prepare, List<Expression> expressions) {
        return new Probe(expressions, (rows, items) -> "SELECT " + items + " FROM (" + prepare.apply(rows) + ")");
    }

    /** The casts of some columns to the types that they are stored in. */
    public static List<Expression> casts(String step, Schema columns) {
        return columns.columns().stream()
                .map(column -> new Expression(
                        "%s: storing %s as %s".formatted(step, column.name(), column.type()),
                        "CAST(" + column.sql() + " AS " + column.type().sql() + ")"))
                .toList();
    }

    /** The same rows, in a query that fails if any of some expressions does. */
    public static String evaluatingAll(String rows, List<Expression> expressions) {
        return expressions.isEmpty()
                ? rows
                : "FROM (%s) WHERE bit_count(hash(%s)) <= 64".formatted(rows, Sql.commas(expressions, Expression::sql));
    }

    /** A query for the {@code row_id} of each failing row, and the index of its first failing {@code expression}. */
    String failures(String rows) {
        // One CASE, from which DuckDB lifts no common subexpression. It would evaluate that outside the TRY.
        String first = IntStream.range(0, expressions.size())
                .mapToObj(i -> " WHEN try(hash(" + expressions.get(i).sql() + ")) IS NULL THEN " + i)
                .collect(joining("", "CASE", " END"));
        return "SELECT _silt_row AS row_id, min(_silt_failed) AS expression FROM (%s) WHERE _silt_failed IS NOT NULL GROUP BY 1"
                .formatted(select.apply(rows, Lineage.ROW + " AS _silt_row, " + first + " AS _silt_failed"));
    }

    /** A query that fails if an expression does. */
    String evaluating(String rows, Expression expression) {
        return "SELECT _silt_value FROM (" + select.apply(rows, expression.sql() + " AS _silt_value") + ")";
    }

    /** This probe, with the largest parts of its expressions that {@code TRY} takes. Empty if there are none. */
    Optional<Probe> underTry(String rows, Session session) {
        if (expressions.isEmpty() || binds(expressions, rows, session)) {
            return Optional.of(this).filter(any -> !expressions.isEmpty());
        }
        Syntax syntax = new Syntax(session);
        List<Expression> parts = expressions.stream()
                .flatMap(whole ->
                        parts(whole.name(), withoutError(syntax.expression(whole.sql()), syntax), rows, session))
                .toList();
        return parts.isEmpty() ? Optional.empty() : Optional.of(new Probe(parts, select));
    }

    // TRY refuses subqueries, unnest and volatile functions, and a join's condition has columns of the other side.
    private Stream<Expression> parts(String name, JsonNode node, String rows, Session session) {
        if (Syntax.is(node, "COLUMN_REF") || Syntax.is(node, "CONSTANT")) {
            return Stream.empty();
        }
        Expression whole = new Expression(name, new Syntax(session).render(node));
        if (binds(List.of(whole), rows, session)) {
            return Stream.of(whole);
        }
        return certainOperands(node).flatMap(operand -> parts(name, operand, rows, session));
    }

    /** The operands that every row reaches: not the branches of a CASE, nor the later ones of COALESCE and OR. */
    public static Stream<JsonNode> certainOperands(JsonNode node) {
        boolean shortCircuits = node.path("type").asText().matches("OPERATOR_COALESCE|CONJUNCTION_OR");
        return Stream.concat(
                        node.path("children").valueStream().limit(shortCircuits ? 1 : Long.MAX_VALUE),
                        Stream.of("child", "left", "right", "input", "lower", "upper")
                                .map(node::path))
                .filter(JsonNode::isObject)
                .map(operand -> operand.<ObjectNode>deepCopy().put("alias", ""));
    }

    /** Puts a failing cast in place of {@code error()}, which is volatile. */
    private static JsonNode withoutError(JsonNode expression, Syntax syntax) {
        return Syntax.rewrite(
                expression,
                node -> Syntax.functionName(node).equals("error")
                        ? Optional.of(
                                syntax.expression("CASE WHEN (" + Lineage.ROW + " || '!')::BOOLEAN THEN NULL END"))
                        : Optional.empty());
    }

    private boolean binds(List<Expression> some, String rows, Session session) {
        try {
            return !session.describe(new Probe(some, select).failures(rows)).isEmpty();
        } catch (QueryException refused) {
            return false;
        }
    }
}
