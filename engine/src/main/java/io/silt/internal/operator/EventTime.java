package io.silt.internal.operator;

import static io.silt.internal.sql.Sql.literal;

import io.silt.internal.operator.errors.Quarantine;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.ReservedColumns;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;

/** A stream's event time: rejects the rows that have none or a bad one, and finds the greatest of the others. */
public final class EventTime {
    /** The rows that have a sound time, and their greatest in microseconds, by the number of their source. */
    public record Checked(String rows, Map<Integer, Long> greatest) {}

    private static final Instant YEAR_ONE = Instant.parse("0001-01-01T00:00:00Z");

    private final WatermarkSpec spec;
    private final Column column;
    private final boolean parsed;
    // A window's end is the first instant after it, and would put it into the next longer window.
    private final boolean endsWindow;

    public EventTime(WatermarkSpec spec, Schema input) {
        this.spec = spec;
        this.column = input.require(spec.column());
        this.endsWindow = column.name().equals(ReservedColumns.WINDOW_END)
                && input.find(ReservedColumns.WINDOW_START).isPresent();
        this.parsed = input.find(ReservedColumns.RESCUED).isPresent();
        if (column.type() != DataType.Primitive.TIMESTAMP) {
            throw new IllegalArgumentException(
                    "'%s' is of type %s, and event time must be a timestamp. Declare or cast it as one"
                            .formatted(column.name(), column.type()));
        }
    }

    public WatermarkSpec spec() {
        return spec;
    }

    public Column column() {
        return column;
    }

    /** How many microseconds the column's value is above the event time. */
    public long excess() {
        return endsWindow ? 1 : 0;
    }

    /** The event time in microseconds, as SQL. */
    public String micros() {
        return "(epoch_us(" + column.sql() + ")" + (endsWindow ? " - 1)" : ")");
    }

    public Checked check(String rows, OperatorContext context, Duration maxFuture) {
        // Arithmetic on a time near the type's limit would overflow.
        String missing = "coalesce(%s < %s, true)".formatted(micros(), Micros.of(YEAR_ONE));
        String future = "%s > epoch_us(%s) + %s".formatted(micros(), Lineage.ARRIVAL, Micros.of(maxFuture));
        String sound = "NOT (%s OR coalesce(%s, true))".formatted(missing, future);
        Map<Integer, Long> greatest = new TreeMap<>();
        AtomicLong unsound = new AtomicLong();
        AtomicLong least = new AtomicLong(Long.MAX_VALUE);
        context.session()
                .forEach(
                        "SELECT %s >> %s, max(%s) FILTER (%4$s), count(*) FILTER (NOT (%4$s)), min(%3$s) FROM (%5$s) GROUP BY 1"
                                .formatted(Lineage.ROW, Lineage.SOURCE_SHIFT, micros(), sound, rows),
                        row -> {
                            if (row.getObject(2) != null) {
                                greatest.put(row.getInt(1), row.getLong(2));
                                least.accumulateAndGet(row.getLong(4), Math::min);
                            }
                            unsound.addAndGet(row.getLong(3));
                        });
        context.leastTime(least.get());
        if (unsound.get() > 0) {
            context.reject(rows, missing, Quarantine.Reason.NO_EVENT_TIME, missingDetail());
            context.reject(
                    rows,
                    future,
                    Quarantine.Reason.FUTURE,
                    "concat(%s, %s, ', further ahead of its arrival at ', %s, ' than watermark.maxFuture allows.')"
                            .formatted(literal(column.name() + " is "), column.sql(), Lineage.ARRIVAL));
        }
        return new Checked(unsound.get() == 0 ? rows : "FROM (" + rows + ") WHERE " + sound, greatest);
    }

    private String missingDetail() {
        String missing = "coalesce(%s || %s || ', which is outside the years 1 to 9999.', %s)"
                .formatted(
                        literal(column.name() + " is "), column.sql(), literal(column.name() + " is missing or null."));
        if (!parsed) {
            return missing;
        }
        String value =
                "try(map_values(map_from_entries(list_filter(map_entries(%s::JSON::MAP(VARCHAR, JSON)), lambda field: lower(field.key) = lower(%s))))[1]::VARCHAR)"
                        .formatted(ReservedColumns.RESCUED, literal(column.name()));
        return "coalesce(%s || %s || ', which is not ISO 8601, nor an epoch number of the years 1900 to 2200. Give its pattern as parse.timestampFormat, or its unit in parse.formats.', %s)"
                .formatted(literal(column.name() + " is "), value, missing);
    }

    /**
     * Rejects the rows that the watermark has passed.
     *
     * @param deadline in microseconds, as SQL over a row
     */
    public String withoutLate(String rows, String deadline, long watermark, OperatorContext context) {
        // No deadline lies before its row's time. Rows that a join has held back are never late.
        if (!context.mayHaveTimesUpTo(watermark)) {
            return rows;
        }
        String detail =
                "concat(%s, %s, ', and the watermark had reached ', %s, '. A longer watermark.delay waits for such rows.')"
                        .formatted(literal(column.name() + " is "), column.sql(), Sql.timestamp(watermark));
        long late = context.reject(rows, deadline + " <= " + watermark, Quarantine.Reason.LATE, detail);
        return late == 0 ? rows : "FROM (" + rows + ") WHERE " + deadline + " > " + watermark;
    }

    /** For the fingerprint of an operator whose state expires by this time. */
    public Map<String, String> fingerprint() {
        return Map.of("the watermark's column", spec.column().toLowerCase(Locale.ROOT));
    }
}
