package io.silt.internal.operator.aggregate;

import static io.silt.internal.sql.Sql.literal;

import io.silt.internal.operator.EventTime;
import io.silt.internal.pipeline.step.WindowSpec;
import io.silt.internal.schema.ReservedColumns;
import io.silt.internal.util.Micros;
import io.silt.internal.util.Span;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;

/** The windows of a row that its time alone decides: tumbling, sliding or by the calendar. Times are microseconds, as SQL. */
final class FixedWindows {
    /** The end of each window in {@link #assign}. */
    static final String END_MICROS = "_silt_end";

    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration WEEK = Duration.ofDays(7);

    private final WindowSpec spec;
    private final String time;

    FixedWindows(WindowSpec spec, EventTime time) {
        this.spec = spec;
        this.time = time.micros();
    }

    /** The end of a row's last window. */
    String lastEnd() {
        return spec instanceof WindowSpec.Sliding sliding
                ? "(" + lastStart(time, sliding) + " + " + Micros.of(sliding.size()) + ")"
                : "(" + bounds((WindowSpec.Calendar) spec) + ")[2]";
    }

    /** A row for each window of each row. Its bounds replace those of a window that the row already had. */
    String assign(String rows) {
        String windows;
        if (spec instanceof WindowSpec.Sliding sliding) {
            long size = Micros.of(sliding.size());
            String last = lastStart(time, sliding);
            String start = sliding.tumbles()
                    ? last
                    : "unnest(range(%s, %s - %s, -%s))".formatted(last, time, size, Micros.of(sliding.slide()));
            windows = "SELECT *, _silt_start + %s AS %s FROM (SELECT *, %s AS _silt_start FROM (%s))"
                    .formatted(size, END_MICROS, start, rows);
        } else {
            windows =
                    "SELECT *, _silt_bounds[1] AS _silt_start, _silt_bounds[2] AS %s FROM (SELECT *, %s AS _silt_bounds FROM (%s))"
                            .formatted(END_MICROS, bounds((WindowSpec.Calendar) spec), rows);
        }
        return "SELECT %s, make_timestamptz(_silt_start) AS %s, make_timestamptz(%s) AS %s FROM (%s)"
                .formatted(
                        Grouping.WITHOUT_BOUNDS,
                        ReservedColumns.WINDOW_START,
                        END_MICROS,
                        ReservedColumns.WINDOW_END,
                        windows);
    }

    /** The start of the last window that holds a time. */
    static String lastStart(String micros, WindowSpec.Sliding sliding) {
        return floor(micros, String.valueOf(Micros.of(sliding.slide())), sliding.offset());
    }

    /** The latest time up to some time that is the offset plus a multiple of a step. */
    static String floor(String micros, String step, Duration offset) {
        return "(%s - %s)"
                .formatted(
                        micros,
                        remainder(offset.isZero() ? micros : "(%s - (%s))".formatted(micros, Micros.of(offset)), step));
    }

    private static String remainder(String micros, String step) {
        return "(%1$s %% %2$s + %2$s) %% %2$s".formatted(micros, step);
    }

    /** A list of the start and the end. */
    private String bounds(WindowSpec.Calendar calendar) {
        Span size = calendar.size();
        String local = local(calendar.zone());
        if (size.months() == 0 && Micros.of(HOUR) % Micros.of(size.exact()) == 0) {
            // The hour that a clock change repeats gets windows of its own.
            String start = "%s - %s"
                    .formatted(time, remainder("epoch_us(" + local + ")", String.valueOf(Micros.of(size.exact()))));
            return "[%1$s, %1$s + %2$s]".formatted(start, Micros.of(size.exact()));
        }
        String step = size.months() > 0
                ? "to_months(" + size.months() + ")"
                : "to_microseconds(" + Micros.of(size.exact()) + ")";
        boolean weeks = size.months() == 0 && Micros.of(size.exact()) % Micros.of(WEEK) == 0;
        String bucket =
                "time_bucket(%s, %s, TIMESTAMP '%s')".formatted(step, local, weeks ? "1970-01-05" : "1970-01-01");
        // A boundary that a clock change skips or repeats can lie on the row's other side, so the neighbours count too.
        return """
                list_transform([list_transform([%s], lambda _silt_bucket: list_transform([-1, 0, 1, 2], lambda _silt_step: %s))[1]], lambda _silt_near:
                    [list_max(list_filter(_silt_near, lambda _silt_at: _silt_at <= %3$s)), list_min(list_filter(_silt_near, lambda _silt_at: _silt_at > %3$s))])[1]""".formatted(bucket, instant("_silt_bucket + _silt_step * " + step, calendar.zone()), time);
    }

    private String local(ZoneId zone) {
        return zone.normalized() instanceof ZoneOffset offset
                ? "make_timestamp(%s + %s)".formatted(time, offset.getTotalSeconds() * 1_000_000L)
                : "timezone(%s, make_timestamptz(%s))".formatted(literal(zone.getId()), time);
    }

    private static String instant(String local, ZoneId zone) {
        return zone.normalized() instanceof ZoneOffset offset
                ? "epoch_us(%s) - (%s)".formatted(local, offset.getTotalSeconds() * 1_000_000L)
                : "epoch_us(timezone(%s, %s))".formatted(literal(zone.getId()), local);
    }
}
