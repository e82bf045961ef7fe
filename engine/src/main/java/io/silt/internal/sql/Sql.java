package io.silt.internal.sql;

import static java.util.stream.Collectors.joining;

import io.silt.internal.util.Micros;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.text.StringSubstitutor;

/** Builds SQL text in which users' names and values stay text. */
public final class Sql {
    private Sql() {}

    public static String quote(String identifier) {
        return '"' + identifier.replace("\"", "\"\"") + '"';
    }

    public static String literal(String text) {
        String quoted = "'" + text.replace("'", "''") + "'";
        return text.indexOf(0) < 0 ? quoted : "(" + quoted.replace("\0", "' || chr(0) || '") + ")";
    }

    /** A path for DuckDB's readers, which would take {@code *}, {@code ?} and {@code [} for a pattern. */
    public static String file(Path path) {
        return literal(path.toString().replaceAll("[*?\\[]", "[$0]"));
    }

    public static String timestamp(long micros) {
        return micros == Micros.NEVER ? "'-infinity'::TIMESTAMPTZ" : "make_timestamptz(" + micros + "::BIGINT)";
    }

    /** A timestamp as ISO 8601 text in UTC. */
    public static String isoText(String timestamp) {
        return "strftime(" + timestamp + ", '%Y-%m-%dT%H:%M:%S.%fZ')";
    }

    public static <T> String commas(Collection<T> items, Function<T, String> sql) {
        return items.stream().map(sql).collect(joining(", "));
    }

    /** A join condition under which null matches null, as it does in a grouping. */
    public static String sameKeys(String left, String right, Collection<String> keys) {
        return keys.isEmpty()
                ? "true"
                : keys.stream()
                        .map(key -> "%1$s.%3$s IS NOT DISTINCT FROM %2$s.%3$s".formatted(left, right, quote(key)))
                        .collect(joining(" AND "));
    }

    public static String unionAll(Collection<String> queries) {
        return queries.stream().map(query -> "(" + query + ")").collect(joining(" UNION ALL "));
    }

    /** The rows of several queries. A column that one of them lacks is null in its rows. */
    public static String unionByName(String... queries) {
        return Stream.of(queries).map(query -> "(" + query + ")").collect(joining(" UNION ALL BY NAME "));
    }

    /**
     * {@code TRY} around a CASE or COALESCE. After an error DuckDB 1.5 evaluates row by row into a buffer of one value,
     * past whose end these two write, so they must not be its outermost expression.
     */
    public static String tryBranching(String expression) {
        return "(try({result: " + expression + "})).result";
    }

    /** Fills in a statement's {@code ${name}} placeholders. What is filled in stays as it is, whatever it looks like. */
    public static String template(String statement, Map<String, ?> parts) {
        return new StringSubstitutor(parts)
                .setDisableSubstitutionInValues(true)
                .setEnableUndefinedVariableException(true)
                .replace(statement);
    }
}
