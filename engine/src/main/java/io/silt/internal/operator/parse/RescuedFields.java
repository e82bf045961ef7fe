package io.silt.internal.operator.parse;

import io.silt.internal.schema.ReservedColumns;
import io.silt.internal.sql.Session;
import io.silt.internal.util.FieldCounts;
import java.util.Map;
import java.util.TreeMap;

/** Counts the values in {@code _rescued} by field. */
public final class RescuedFields {
    private static final int LONGEST_NAME = 100;

    private RescuedFields() {}

    public static Map<String, Long> count(String rows, Session session) {
        Map<String, Long> counts = new TreeMap<>();
        // Most batches have none, and to ask for that is cheaper than to plan the count.
        if (session.number("SELECT 1 FROM (%s) WHERE %s IS NOT NULL LIMIT 1".formatted(rows, ReservedColumns.RESCUED))
                .isPresent()) {
            String byField = """
                    SELECT left(field, %s) AS field, count(*) AS n
                    FROM (SELECT unnest(coalesce(try(json_keys(%s)), ['%s'])) AS field FROM (%s) WHERE %2$s IS NOT NULL)
                    GROUP BY 1""".formatted(LONGEST_NAME, ReservedColumns.RESCUED, FieldCounts.OTHERS, rows);
            session.forEach(
                    """
                    SELECT CASE WHEN place <= %s THEN field ELSE '%s' END, sum(n)
                    FROM (SELECT *, row_number() OVER (ORDER BY n DESC, field) AS place FROM (%s)) GROUP BY 1""".formatted(FieldCounts.MAX_FIELDS, FieldCounts.OTHERS, byField),
                    row -> counts.put(row.getString(1), row.getLong(2)));
        }
        return counts;
    }
}
