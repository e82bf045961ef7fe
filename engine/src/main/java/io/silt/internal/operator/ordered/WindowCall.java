package io.silt.internal.operator.ordered;

import static io.silt.internal.sql.Sql.quote;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BinaryOperator;

/**
 * One call of a window function. Its SQL is over plain columns, so that no row's value makes an argument fail.
 *
 * @param filter {@code true} without a FILTER
 * @param order the window's ORDER BY
 * @param type the result's type in DuckDB
 */
public record WindowCall(
        String function, Arguments arguments, String filter, List<String> order, Frame frame, String type) {
    /**
     * What stands in the call's parentheses.
     *
     * @param count the second argument of {@code lag} or {@code nth_value}, if it is a constant
     */
    public record Arguments(
            List<String> values, boolean distinct, List<String> order, boolean ignoreNulls, OptionalLong count) {
        static Arguments of(String value, boolean distinct) {
            return new Arguments(List.of(value), distinct, List.of(), false, OptionalLong.empty());
        }
    }

    static final Set<String> VARIANCES =
            Set.of("var_pop", "stddev_pop", "var_samp", "variance", "stddev_samp", "stddev");

    private static final Set<String> BY_PEERS =
            Set.of("rank", "dense_rank", "rank_dense", "percent_rank", "cume_dist", "fill");
    private static final Set<String> BY_POSITION = Set.of("row_number", "lag", "lead", "ntile");
    private static final Set<String> BY_POSITION_IN_FRAME = Set.of(
            "first_value",
            "last_value",
            "nth_value",
            "first",
            "last",
            "any_value",
            "arbitrary",
            "list",
            "array_agg",
            "string_agg",
            "group_concat",
            "listagg");

    /** Whether DuckDB takes a function over its whole partition, unless its arguments have an ORDER BY. */
    public static boolean ignoresFrame(String function) {
        return BY_PEERS.contains(function) || BY_POSITION.contains(function);
    }

    /** Whether the rows that it needs lie within some time of its own. */
    public boolean isBoundedInTime() {
        return frame.unit() == Frame.Unit.RANGE && !frame.isRunning();
    }

    String argument(int index) {
        return arguments.values().get(index);
    }

    /** The call over a PARTITION BY clause. Rows that tie in its order go by their arrival. */
    String over(String partition) {
        if (VARIANCES.contains(function)) {
            return variance(
                    function,
                    argument(0),
                    (name, value) -> with(name, value, filter).plain(partition));
        }
        return plain(partition);
    }

    /** DuckDB's variances fail on NaN and infinity. This one gives NaN, as Spark's does. */
    static String variance(String function, String value, BinaryOperator<String> aggregate) {
        return "(%s + 0 * %s)"
                .formatted(
                        aggregate.apply(
                                function,
                                "CASE WHEN NOT isfinite(%1$s::DOUBLE) THEN 0 ELSE %1$s::DOUBLE END".formatted(value)),
                        aggregate.apply("max", "abs(" + value + "::DOUBLE)"));
    }

    /** Another aggregate over the same frame. */
    WindowCall with(String aggregate, String value, String condition) {
        return new WindowCall(aggregate, Arguments.of(value, arguments.distinct()), condition, order, frame, type);
    }

    String plain(String partition) {
        List<String> outer = new ArrayList<>(order);
        List<String> inner = new ArrayList<>(arguments.order());
        boolean positional =
                (BY_POSITION.contains(function) || BY_POSITION_IN_FRAME.contains(function)) && !arguments.distinct();
        boolean framed = !ignoresFrame(function) || !inner.isEmpty();
        boolean countsRows = framed ? frame.unit() == Frame.Unit.ROWS : positional;
        if (countsRows) {
            outer.add(OrderedOperator.SEQUENCE);
        }
        // In a RANGE, a further key of the window's order would part the peers.
        if (positional && framed && !(countsRows && inner.isEmpty())) {
            inner.addAll(order);
            inner.add(OrderedOperator.SEQUENCE);
        }
        return "%s(%s%s%s%s)%s OVER (%s%s %s)"
                .formatted(
                        quote(function),
                        arguments.distinct() ? "DISTINCT " : "",
                        String.join(", ", arguments.values()),
                        orderBy(inner),
                        arguments.ignoreNulls() ? " IGNORE NULLS" : "",
                        filter.equals("true") ? "" : " FILTER (" + filter + ")",
                        partition,
                        orderBy(outer),
                        framed ? frame.sql() : "");
    }

    private static String orderBy(List<String> keys) {
        return keys.isEmpty() ? "" : " ORDER BY " + String.join(", ", keys);
    }

    /** The value that a key of an ORDER BY sorts by. */
    static String withoutDirection(String key) {
        return key.replaceFirst("( ASC| DESC)?( NULLS (FIRST|LAST))?$", "");
    }
}
