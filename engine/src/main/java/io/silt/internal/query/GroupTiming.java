package io.silt.internal.query;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.pipeline.step.WindowSpec;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Projection;
import io.silt.internal.query.relation.Value;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.query.time.TimeColumn;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * When the groups of an aggregation are final, as its operator must be told.
 *
 * @param time the column that the operator puts into windows
 * @param lag how long after a window's end the watermark closes it, in microseconds
 * @param holder the time whose being settled closes a group: a key, or else the window's end
 * @param of the expression that this is reckoned from
 * @param apart how far that lies from the holder; null if there is no bound
 */
record GroupTiming(
        WindowSpec window, Value time, long lag, TimeColumn holder, JsonNode of, TimeColumn.@Nullable Range apart) {
    private static final Duration MICROSECOND = Duration.of(1, ChronoUnit.MICROS);

    /** For {@code tumble}, {@code hop} and {@code session}. */
    static GroupTiming ofWindow(WindowSpec window, JsonNode of, TimeColumn settled, Projection projection) {
        Value time = projection.instant(of, 0, "time");
        if (window instanceof WindowSpec.Sliding sliding) {
            TimeColumn.Steps ends = new TimeColumn.Steps(
                    Micros.of(sliding.slide()), Micros.of(sliding.offset().plus(sliding.size())));
            long lag = settled.lagOfWindows(ends);
            return new GroupTiming(
                    window,
                    time,
                    lag,
                    new TimeColumn(lag, TimeColumn.Range.ZERO, ends, null),
                    of,
                    new TimeColumn.Range(-Micros.of(sliding.size()), -1));
        }
        Duration longest = window instanceof WindowSpec.Sessions sessions ? sessions.longest() : window.reach();
        TimeColumn end = new TimeColumn(settled.lag(), TimeColumn.Range.ZERO, TimeColumn.Grid.ANY, null);
        return new GroupTiming(
                window,
                time,
                settled.lag(),
                end,
                of,
                longest == null ? null : new TimeColumn.Range(-Micros.of(longest), -1));
    }

    /** For a key that the watermark settles. Each of its values gets a window, which closes when that value is settled. */
    static GroupTiming ofKey(JsonNode key, TimeColumn settled, Projection projection, Graph graph) {
        String name = projection.column(key, "").column();
        TimeColumn holder = settled.at(TimeColumn.Range.ZERO);
        if (settled.grid() instanceof TimeColumn.Steps steps) {
            Duration step = MICROSECOND.multipliedBy(steps.step());
            WindowSpec window = new WindowSpec.Sliding(step, step, MICROSECOND.multipliedBy(steps.phase()));
            return new GroupTiming(
                    window,
                    projection.instant(key, 0, name + "_time"),
                    settled.lag() - steps.step(),
                    holder,
                    key,
                    TimeColumn.Range.ZERO);
        }
        Value end = projection.column(
                Trees.fill(graph.syntax(), "make_timestamptz(" + settled.settles("$1") + ")", key), name + "_end");
        return new GroupTiming(
                new WindowSpec.Sliding(MICROSECOND, MICROSECOND), end, -1, holder, key, TimeColumn.Range.ZERO);
    }

    /** The time of what lies a range away from {@link #of}, in the rows of the groups; null if that bounds nothing. */
    @Nullable
    TimeColumn inGroups(TimeColumn time, TimeColumn.Range fromOwn) {
        return apart == null ? null : time.at(fromOwn.plus(apart)).heldBy(holder);
    }

    @Nullable
    TimeColumn windowStart() {
        if (window instanceof WindowSpec.Sliding sliding) {
            long size = Micros.of(sliding.size());
            return holder.plus(new TimeColumn.Range(-size, -size));
        }
        return apart == null ? null : holder.plus(apart);
    }

    /** Whether a row is in one group only, which it does not reshape. Such a row is late only if that group is closed. */
    boolean takesLateRows() {
        return window instanceof WindowSpec.Sliding sliding ? sliding.tumbles() : window instanceof WindowSpec.Calendar;
    }
}
