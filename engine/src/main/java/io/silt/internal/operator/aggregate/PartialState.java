package io.silt.internal.operator.aggregate;

import static io.silt.internal.operator.aggregate.Aggregates.groupBy;
import static io.silt.internal.operator.aggregate.Aggregates.select;
import static io.silt.internal.sql.Sql.commas;
import static java.util.stream.Collectors.joining;

import io.silt.internal.sql.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * State that holds partial results. A group has a row with those, and a row for each distinct value that it needs.
 *
 * @param distinctValues the columns of such values, by their expression
 */
record PartialState(
        List<Partials.Partial> partials, List<Partials.WideSum> wideSums, Map<String, String> distinctValues) {
    private static final String APART = "_silt_apart";

    /** The state of some rows. */
    String of(String rows, List<String> keys) {
        List<String> parts = new ArrayList<>();
        if (!partials.isEmpty() || distinctValues.isEmpty()) {
            parts.add(grouped(rows, keys, Partials.Partial::ofRows, Partials.WideSum::term));
        }
        distinctValues.forEach((value, column) ->
                parts.add("SELECT DISTINCT * FROM (" + select(keys, Stream.of(value + " AS " + column), rows) + ")"));
        return Sql.unionByName(parts.toArray(String[]::new));
    }

    /** Like {@link #of}, but one row gives one row of state, as it must where rows have ids. */
    String ofEach(String rows, List<String> keys) {
        String values = distinctValues.entrySet().stream()
                .map(value -> ", " + value.getKey() + " AS " + value.getValue())
                .collect(joining());
        return grouped(
                "SELECT *" + values + " FROM (" + rows + ")",
                withValues(keys),
                Partials.Partial::ofRows,
                Partials.WideSum::term);
    }

    String fold(String state, List<String> keys) {
        return grouped(state, withValues(keys), Partials.Partial::merged, Partials.WideSum::column);
    }

    private List<String> withValues(List<String> keys) {
        return Stream.concat(keys.stream(), distinctValues.values().stream()).toList();
    }

    /** A row for each group. One whose sum might overflow keeps its rows apart, so that only its result can fail. */
    private String grouped(
            String rows,
            List<String> keys,
            Function<Partials.Partial, String> value,
            Function<Partials.WideSum, String> term) {
        Stream<String> items = partials.stream().map(partial -> value.apply(partial) + " AS " + partial.column());
        if (wideSums.isEmpty()) {
            return select(keys, items, rows) + groupBy(keys);
        }
        String group = keys.isEmpty() ? "" : "PARTITION BY " + commas(keys, Sql::quote);
        String mayOverflow = wideSums.stream()
                .map(sum -> "sum(abs(%s::DOUBLE)) OVER (%s) > %s".formatted(term.apply(sum), group, sum.limit()))
                .collect(joining(" OR "));
        return select(
                        keys,
                        items,
                        "SELECT *, CASE WHEN %s THEN row_number() OVER () END AS %s FROM (%s)"
                                .formatted(mayOverflow, APART, rows))
                + groupBy(Stream.concat(keys.stream(), Stream.of(APART)).toList());
    }
}
