package io.silt.internal.operator.aggregate;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.sql.Syntax;
import java.util.Map;
import java.util.Optional;

/** Variances that give NaN for NaN and infinity, as Spark's do. DuckDB's fail on any result that is not finite. */
final class Variance {
    private static final Map<String, String> FUNCTIONS = Map.of(
            "var_pop", "var_pop",
            "stddev_pop", "var_pop",
            "var_samp", "var_samp",
            "variance", "var_samp",
            "stddev_samp", "var_samp",
            "stddev", "var_samp");

    private Variance() {}

    /** SQL for a call of a variance or a standard deviation; empty for any other node. */
    static Optional<String> of(JsonNode call, Syntax syntax) {
        String name = Syntax.functionName(call);
        return Optional.ofNullable(FUNCTIONS.get(name))
                .map(function -> of(
                        function,
                        call.path("distinct").asBoolean(),
                        syntax.render(call.at("/children/0")),
                        call.hasNonNull("filter") ? syntax.render(call.path("filter")) : "true"))
                .map(variance -> name.startsWith("stddev") ? "sqrt(" + variance + ")" : variance);
    }

    /** Values whose squares would overflow are scaled down, and the last term is 0 unless one is not finite. */
    static String of(String function, boolean distinct, String value, String filter) {
        String number = value + "::DOUBLE";
        String call = function + (distinct ? "(DISTINCT " : "(");
        String filtered = filter.equals("true") ? "" : " FILTER (" + filter + ")";
        String largest = "max(abs(" + number + "))" + filtered;
        String ordinary = call + "CASE WHEN abs(%1$s) >= 1e140 THEN 0 ELSE %1$s END)".formatted(number) + filtered;
        String scaled =
                call + "CASE WHEN NOT isfinite(%1$s) THEN 0 ELSE %1$s / 2 ** 550 END)".formatted(number) + filtered;
        return "(CASE WHEN %1$s < 1e140 THEN %2$s ELSE %3$s * 2 ** 550 * 2 ** 550 + %1$s * 0 END)"
                .formatted(largest, ordinary, scaled);
    }
}
