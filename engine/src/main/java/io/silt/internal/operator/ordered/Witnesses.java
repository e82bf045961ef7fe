package io.silt.internal.operator.ordered;

/** Picks the few old rows of a key that decide a running function as all of them would, such as the least for {@code min}. */
final class Witnesses {
    private final String partition;
    private final String earliest;
    private final String latest;

    /** {@code partition} is a clause that parts the old rows of each key from all others. */
    Witnesses(String partition, String earliest, String latest) {
        this.partition = partition;
        this.earliest = earliest;
        this.latest = latest;
    }

    /** A condition on the old rows. It is true for all where no few will do, as for a median. */
    String of(WindowCall call) {
        WindowCall.Arguments arguments = call.arguments();
        if (arguments.distinct()) {
            return "row_number() OVER (%s, %s, %s) = 1"
                    .formatted(partition, call.filter(), String.join(", ", arguments.values()));
        }
        if (!arguments.order().isEmpty() || arguments.values().isEmpty()) {
            return "true";
        }
        String value = call.argument(0);
        String known = "%s AND %s IS NOT NULL".formatted(call.filter(), value);
        String counted = arguments.ignoreNulls() ? known : call.filter();
        long count = arguments.count().orElse(Long.MAX_VALUE);
        return switch (call.function() + "/" + arguments.values().size()) {
            case "min/1", "bool_and/1" -> first(1, known, value);
            case "max/1", "bool_or/1" -> first(1, known, value + " DESC");
            case "arg_min/2", "argmin/2", "min_by/2" -> first(1, known, call.argument(1) + ", " + earliest);
            case "arg_max/2", "argmax/2", "max_by/2" -> first(1, known, call.argument(1) + " DESC, " + earliest);
            case "first_value/1", "first/1", "arbitrary/1" -> first(1, counted, earliest);
            case "any_value/1" -> first(1, known, earliest);
            case "nth_value/2" -> first(count, counted, earliest);
            case "last_value/1", "last/1" -> first(1, counted, latest);
            case "lag/1", "lag/2", "lag/3" -> first(count, counted, latest);
            case "bit_and/1", "bit_or/1", "approx_count_distinct/1" ->
                "row_number() OVER (%s, %s, %s) = 1".formatted(partition, call.filter(), value);
            default -> "true";
        };
    }

    private String first(long count, String condition, String order) {
        return "(%1$s AND row_number() OVER (%2$s, %1$s ORDER BY %3$s) <= %4$s)"
                .formatted(condition, partition, order, count);
    }
}
