package io.silt.internal.operator.aggregate;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.sql.Syntax;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Splits the aggregate functions that allow it into a part computed per batch and a merge of such parts. */
final class Partials {
    /** The partial column that says why a row could not be taken in. */
    static final String FAILURE = "_silt_failure";

    // Parquet gives these back exactly as they were.
    private static final Pattern STORABLE = Pattern.compile(
            "BOOLEAN|(TINY|SMALL|BIG)INT|INTEGER|FLOAT|DOUBLE|DECIMAL\\(.*\\)|VARCHAR|BLOB|DATE|TIMESTAMP( WITH TIME ZONE)?");
    private static final Pattern NUMERIC = Pattern.compile("(TINY|SMALL|BIG)INT|INTEGER|FLOAT|DOUBLE|DECIMAL\\(.*\\)");
    // It takes ten billion narrower numbers to reach 38 digits.
    private static final Pattern WIDE = Pattern.compile("HUGEINT|DECIMAL\\((29|3\\d),(?<scale>\\d+)\\)");
    private static final Set<String> OF_DISTINCT = Set.of("count", "sum", "avg", "mean");
    private static final String MOMENTS = """
            list_reduce(list(%1$s) FILTER (%1$s.n > 0), lambda a, b: {
              n: a.n + b.n,
              mean: a.mean + (b.mean - a.mean) * b.n / (a.n + b.n),
              m2: a.m2 + b.m2 + (b.mean - a.mean) ** 2 * a.n * b.n / (a.n + b.n)})""";

    /** A column of the state: how a batch computes it, and how several of it become one. */
    record Partial(String column, String ofRows, String merged) {}

    /** A sum that can outgrow the 38 digits of its partial column, once its terms' sizes add up to a limit. */
    record WideSum(String term, String column, double limit) {}

    private final Syntax syntax;
    private final UnaryOperator<String> typeOf;
    private final Map<String, Partial> partials = new LinkedHashMap<>();
    private final Set<WideSum> wideSums = new LinkedHashSet<>();
    private final Map<String, String> distinctValues = new LinkedHashMap<>();

    /** {@code typeOf} gives the DuckDB type of an expression over the input. */
    Partials(Syntax syntax, UnaryOperator<String> typeOf) {
        this.syntax = syntax;
        this.typeOf = typeOf;
    }

    /**
     * Makes a result fail for a group that has a {@link #FAILURE}. Format 1 kept the rows of distinct aggregates without
     * trying their arguments, and such a row must neither stop the table nor go unnoticed.
     */
    String unlessFailed(String result) {
        if (distinctValues.isEmpty()) {
            return result;
        }
        String failure = "min(" + FAILURE + ")";
        partials.put(FAILURE, new Partial(FAILURE, "NULL::VARCHAR", failure));
        return "(CASE WHEN %1$s IS NULL THEN %2$s ELSE error(%1$s) END)".formatted(failure, result);
    }

    /** The layout of the state, for the calls so far. */
    PartialState state() {
        return new PartialState(
                List.copyOf(partials.values()), List.copyOf(wideSums), new LinkedHashMap<>(distinctValues));
    }

    /** An expression over the partial columns that equals the call over all rows; empty if there is none. */
    Optional<String> merge(ObjectNode call) {
        if (!call.at("/order_bys/orders").isEmpty()) {
            return Optional.empty();
        }
        String function = Syntax.functionName(call);
        String filter = call.hasNonNull("filter") ? syntax.render(call.path("filter")) : "true";
        if (function.equals("approx_count_distinct")) {
            return distinctValue(call.at("/children/0"), filter).map(value -> function + "(" + value + ")");
        }
        if (call.path("distinct").asBoolean()) {
            return OF_DISTINCT.contains(function) && !call.path("children").isEmpty()
                    ? distinctValue(call.at("/children/0"), filter).map(value -> function + "(DISTINCT " + value + ")")
                    : Optional.empty();
        }
        String whole = syntax.render(call);
        String type = typeOf.apply(whole);
        List<String> arguments =
                call.path("children").valueStream().map(syntax::render).toList();
        return split(function, whole, type, arguments, filter).map(merged -> "CAST(" + merged + " AS " + type + ")");
    }

    /** Registers the distinct values of an argument, and returns their column. A tuple is stored as a struct. */
    private Optional<String> distinctValue(JsonNode argument, String filter) {
        boolean isTuple = Syntax.functionName(argument).equals("row");
        List<String> fields = (isTuple ? argument.path("children").valueStream() : Stream.of(argument))
                .map(syntax::render)
                .toList();
        // Parquet keeps no collation.
        if (!fields.stream().allMatch(this::isStorable)
                || Syntax.nodes(argument).anyMatch(node -> Syntax.is(node, "COLLATE"))) {
            return Optional.empty();
        }
        String value = isTuple
                ? IntStream.range(0, fields.size())
                        .mapToObj(i -> "field" + i + ": " + fields.get(i))
                        .collect(joining(", ", "{", "}"))
                : fields.get(0);
        String column = "_silt_value" + distinctValues.size();
        return Optional.of(distinctValues.computeIfAbsent(
                filter.equals("true") ? value : "CASE WHEN " + filter + " THEN " + value + " END", absent -> column));
    }

    private boolean isStorable(String value) {
        return STORABLE.matcher(typeOf.apply("min(" + value + ")")).matches();
    }

    private Optional<String> split(String function, String whole, String type, List<String> arguments, String filter) {
        boolean storable = STORABLE.matcher(type).matches();
        return switch (function) {
            case "count", "count_star" -> Optional.of("coalesce(" + partial(whole, "sum(%s)::BIGINT") + ", 0)");
            case "count_if", "countif", "sum" ->
                storable || type.equals("HUGEINT") ? Optional.of(sum(whole, arguments.get(0))) : Optional.empty();
            case "min", "max", "bool_and", "bool_or", "bit_and", "bit_or", "bit_xor" ->
                storable ? Optional.of(partial(whole, function + "(%s)")) : Optional.empty();
            case "avg", "mean" ->
                numeric(arguments)
                        .map(value -> sum(over("sum", value, filter), value) + "::DOUBLE / "
                                + partial(over("count", value, filter), "sum(%s)::BIGINT"));
            case "var_samp", "variance" -> numeric(arguments).map(value -> variance(value, filter, 1));
            case "var_pop" -> numeric(arguments).map(value -> variance(value, filter, 0));
            case "stddev_samp", "stddev" -> numeric(arguments).map(value -> "sqrt(" + variance(value, filter, 1) + ")");
            case "stddev_pop" -> numeric(arguments).map(value -> "sqrt(" + variance(value, filter, 0) + ")");
            case "arg_max", "argmax", "max_by" -> storable ? extreme("max", arguments, filter) : Optional.empty();
            case "arg_min", "argmin", "min_by" -> storable ? extreme("min", arguments, filter) : Optional.empty();
            default -> Optional.empty();
        };
    }

    private Optional<String> numeric(List<String> arguments) {
        return Optional.of(arguments.get(0))
                .filter(value ->
                        NUMERIC.matcher(typeOf.apply("min(" + value + ")")).matches());
    }

    private static String over(String function, String arguments, String filter) {
        return function + "(" + arguments + ")" + (filter.equals("true") ? "" : " FILTER (" + filter + ")");
    }

    // A HUGEINT would go into Parquet as a DOUBLE.
    private String sum(String ofRows, String term) {
        String stored = typeOf.apply(ofRows).equals("HUGEINT") ? "CAST(" + ofRows + " AS DECIMAL(38, 0))" : ofRows;
        String merged = partial(stored, "sum(%s)");
        Matcher wide = WIDE.matcher(typeOf.apply("min(" + term + ")"));
        if (wide.matches()) {
            int scale = wide.group("scale") == null ? 0 : Integer.parseInt(wide.group("scale"));
            wideSums.add(
                    new WideSum(term, requireNonNull(partials.get(stored)).column(), 0.9 * Math.pow(10, 38 - scale)));
        }
        return merged;
    }

    private String variance(String value, String filter, int lessThanCount) {
        String count = over("count", value, filter);
        String moments = partial(
                "{n: %s, mean: %s, m2: %s * %1$s}"
                        .formatted(count, over("avg", value, filter), Variance.of("var_pop", false, value, filter)),
                MOMENTS);
        return "(%1$s).m2 / nullif((%1$s).n - %2$s, 0)".formatted(moments, lessThanCount);
    }

    private Optional<String> extreme(String end, List<String> arguments, String filter) {
        String value = arguments.get(0);
        String by = arguments.get(1);
        if (arguments.size() > 2 || !isStorable(by)) {
            return Optional.empty();
        }
        String pair = over(
                "arg_" + end,
                "{value: %s, position: %s}, %2$s".formatted(value, by),
                filter + " AND " + value + " IS NOT NULL");
        return Optional.of("(" + partial(pair, "arg_" + end + "(%1$s, %1$s.position)") + ").value");
    }

    /** Registers a partial, and returns its merge. */
    private String partial(String ofRows, String mergeFormat) {
        String column = "_silt_part" + partials.size();
        return partials.computeIfAbsent(ofRows, absent -> new Partial(column, ofRows, mergeFormat.formatted(column)))
                .merged();
    }
}
