package io.silt.internal.operator.ordered;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * The running functions whose past fits into a few numbers: counts, sums, means, variances and ranks. A total is what
 * the key's summed rows have left, combined with an aggregate over its other rows.
 */
final class Totals {
    /** The column that is true for a row which the totals already count. */
    static final String SUMMED = "_silt_summed";

    private static final Pattern NUMERIC =
            Pattern.compile("U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\\(.*\\)");

    /** {@code value} gives SQL for it, from a way to call an aggregate on the rows that it does not count yet. */
    record Total(String column, String type, WindowCall call, Function<BinaryOperator<String>, String> value) {}

    private final List<Total> totals = new ArrayList<>();
    private final String partition;

    Totals(String partition) {
        this.partition = partition;
    }

    List<Total> all() {
        return totals;
    }

    /** Adds the totals of a running call, and returns SQL for its result. Empty if no totals give it. */
    Optional<String> add(WindowCall call) {
        if (call.arguments().distinct() || !call.arguments().order().isEmpty()) {
            return Optional.empty();
        }
        String value = call.arguments().values().isEmpty() ? "1" : call.argument(0);
        return Optional.ofNullable(
                switch (call.function()) {
                    case "row_number" -> count(counting(call, "1", Frame.Unit.ROWS, ""), "1");
                    case "rank" -> "1 + " + count(counting(call, "1", Frame.Unit.RANGE, "EXCLUDE GROUP"), "1");
                    case "dense_rank", "rank_dense" -> denseRank(call);
                    case "count", "count_star" -> count(call, value);
                    case "count_if", "countif" -> sum(call, value + "::BOOLEAN::INTEGER", call.type());
                    case "sum" -> NUMERIC.matcher(call.type()).matches() ? sum(call, value, call.type()) : null;
                    case "avg", "mean" ->
                        call.type().equals("DOUBLE")
                                ? sum(call, value + "::DOUBLE", "DOUBLE") + " / " + count(call, value)
                                : null;
                    default -> WindowCall.VARIANCES.contains(call.function()) ? variance(call, value) : null;
                });
    }

    private static WindowCall counting(WindowCall rank, String value, Frame.Unit unit, String exclusion) {
        return new WindowCall(
                "count",
                WindowCall.Arguments.of(value, !value.equals("1")),
                "true",
                rank.order(),
                Frame.of(unit, Frame.UNBOUNDED_PRECEDING, 0, exclusion),
                rank.type());
    }

    private String denseRank(WindowCall call) {
        String peers = call.order().stream().map(WindowCall::withoutDirection).collect(joining(", ", "row(", ")"));
        return count(counting(call, peers, Frame.Unit.RANGE, ""), peers);
    }

    private String count(WindowCall call, String value) {
        String before = nextColumn();
        return add(
                call,
                "BIGINT",
                aggregate -> "(coalesce(%s, 0) + %s)".formatted(before, aggregate.apply("count", value)));
    }

    private String sum(WindowCall call, String value, String type) {
        String before = nextColumn();
        return add(
                call,
                type,
                aggregate ->
                        "coalesce(coalesce(%1$s, 0) + %2$s, %1$s)".formatted(before, aggregate.apply("sum", value)));
    }

    /** Merges counts, means and sums of squared deviations, which loses no precision on large values that differ little. */
    private String variance(WindowCall call, String value) {
        String countBefore = "coalesce(" + nextColumn() + ", 0)";
        String count = count(call, value);
        String meanBefore = "coalesce(" + nextColumn() + ", 0)";
        Function<BinaryOperator<String>, String> shift =
                aggregate -> "coalesce(%s - %s, 0)".formatted(aggregate.apply("avg", value + "::DOUBLE"), meanBefore);
        Function<BinaryOperator<String>, String> share = aggregate ->
                "(%1$s / greatest(%1$s + %2$s, 1))".formatted(aggregate.apply("count", value), countBefore);
        add(
                call,
                "DOUBLE",
                aggregate -> "%s + %s * %s".formatted(meanBefore, shift.apply(aggregate), share.apply(aggregate)));
        String squaresBefore = nextColumn();
        String squares = add(
                call,
                "DOUBLE",
                aggregate -> "(coalesce(%s, 0) + coalesce(%s * %s, 0) + %s * %s * %s * %5$s)"
                        .formatted(
                                squaresBefore,
                                WindowCall.variance("var_pop", value, aggregate),
                                aggregate.apply("count", value),
                                countBefore,
                                shift.apply(aggregate),
                                share.apply(aggregate)));
        int less = call.function().endsWith("_pop") ? 0 : 1;
        String variance = "CASE WHEN %1$s > %2$s THEN %3$s / (%1$s - %2$s) END".formatted(count, less, squares);
        return call.function().startsWith("stddev") ? "sqrt(" + variance + ")" : variance;
    }

    private String nextColumn() {
        return "_silt_total" + totals.size();
    }

    /** Registers a total, and returns its value in the call's frame. */
    private String add(WindowCall call, String type, Function<BinaryOperator<String>, String> value) {
        totals.add(new Total(nextColumn(), type, call, value));
        return value.apply((function, argument) -> call.with(function, argument, call.filter() + " AND NOT " + SUMMED)
                .plain(partition));
    }
}
