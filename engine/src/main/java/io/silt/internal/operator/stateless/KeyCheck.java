package io.silt.internal.operator.stateless;

import static io.silt.internal.sql.Sql.literal;
import static java.util.stream.Collectors.joining;

import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.errors.Quarantine;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Rejects the rows that {@code dedup} or {@code merge} cannot tell apart, and would take for one another. */
public final class KeyCheck {
    private static final String RESCUED = "_silt_rescued";

    private final String step;
    private final Schema keys;
    private final Function<String, List<List<String>>> fields;

    /** {@code fields} gives the paths, in lower case, of the parsed fields that a key is made of. */
    public KeyCheck(String step, Schema keys, Function<String, List<List<String>>> fields) {
        this.step = step;
        this.keys = keys;
        this.fields = fields;
    }

    /** A row has no identity if all its keys are null, or if one is null only because its value was rescued. */
    public String apply(String rows, OperatorContext context) {
        if (context.session()
                .number("SELECT 1 FROM (" + rows + ") WHERE " + areNull(" OR ") + " LIMIT 1")
                .isEmpty()) {
            return rows;
        }
        String detail = keys.columns().stream()
                        .map(key -> " WHEN %s THEN %s"
                                .formatted(
                                        wasRescued(key),
                                        literal("The %s key %s does not fit its type, %s."
                                                .formatted(step, key.name(), key.type()))))
                        .collect(joining("", "CASE", ""))
                + " WHEN %s THEN %s END"
                        .formatted(
                                areNull(" AND "),
                                literal("The %s key %s is missing or null."
                                        .formatted(step, String.join(", ", keys.names()))));
        String judged = context.session()
                .materialize("SELECT * EXCLUDE (%1$s), %2$s AS _silt_detail FROM (%3$s) ORDER BY %4$s"
                        .formatted(RESCUED, detail, context.withRescued(rows, RESCUED), Lineage.ORDER))
                .query();
        context.reject(judged, "_silt_detail IS NOT NULL", Quarantine.Reason.MALFORMED, "_silt_detail");
        return "SELECT * EXCLUDE (_silt_detail) FROM (" + judged + ") WHERE _silt_detail IS NULL";
    }

    private String areNull(String operator) {
        return keys.columns().stream().map(key -> key.sql() + " IS NULL").collect(joining(operator));
    }

    /** A field was rescued if it is in {@code _rescued}, or if a struct around it is there as something else. */
    private String wasRescued(Column key) {
        List<String> signs = new ArrayList<>(List.of("false"));
        for (List<String> path : fields.apply(key.name())) {
            String pointer = "";
            for (int i = 0; i < path.size(); i++) {
                pointer += "/" + path.get(i).replace("~", "~0").replace("/", "~1");
                signs.add("try(json_type(lower(%s), %s)) NOT IN ('NULL'%s)"
                        .formatted(RESCUED, literal(pointer), i < path.size() - 1 ? ", 'OBJECT'" : ""));
            }
        }
        return "%s IS NULL AND (%s)".formatted(key.sql(), String.join(" OR ", signs));
    }
}
