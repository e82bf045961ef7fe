package io.silt.internal.query.time;

import static io.silt.internal.sql.Sql.literal;

import io.silt.internal.query.syntax.Constants;
import org.jspecify.annotations.Nullable;

/**
 * A column or an expression that the watermark settles: every row still to come has a value above the watermark less
 * {@code lag}. All figures are microseconds.
 *
 * @param offset how far it lies from a time that all such columns of its row refer to, which bounds their differences
 * @param absence null if it always has a value; otherwise it names the side of an outer join that can be missing
 */
public record TimeColumn(
        long lag, Range offset, Grid grid, @Nullable String absence) {
    /** The event time of a stream. */
    public static final TimeColumn EVENT_TIME = new TimeColumn(0, Range.ZERO, Grid.ANY, null);

    /** From one number to another, both included. */
    public record Range(long least, long most) {
        public static final Range ZERO = new Range(0, 0);

        public Range plus(Range other) {
            return new Range(least + other.least, most + other.most);
        }

        public Range minus(Range other) {
            return new Range(least - other.most, most - other.least);
        }
    }

    /** The values that a time can take. */
    public sealed interface Grid {
        Grid ANY = new Steps(1, 0);
    }

    /** The multiples of a step, plus a phase. */
    public record Steps(long step, long phase) implements Grid {
        public Steps {
            phase = Math.floorMod(phase, step);
        }
    }

    /**
     * The starts of periods in a zone's calendar. A period's real end settles it, which may be sooner than the lag says.
     *
     * @param local whether the values are readings of the zone's clock, and not instants
     * @param allowance the part of the lag that stands for the period's length
     */
    public record Periods(String zone, boolean local, int months, long exact, long allowance) implements Grid {}

    /** The watermark from which no more rows with a column's value can come, as SQL. */
    public String settles(String column) {
        if (!(grid instanceof Periods periods)) {
            return "(epoch_us(%s) + %s)".formatted(column, lag);
        }
        String zone = literal(periods.zone());
        String start =
                periods.local() ? column + "::TIMESTAMP" : "timezone(%s, %s::TIMESTAMPTZ)".formatted(zone, column);
        return "(epoch_us(timezone(%s, %s + to_months(%s) + to_microseconds(%s))) + %s)"
                .formatted(zone, start, periods.months(), periods.exact(), lag - periods.allowance());
    }

    /** The least value that a row can have which comes after a watermark. */
    public long earliest(long watermark) {
        long least = watermark - lag + 1;
        return grid instanceof Steps steps ? least + Math.floorMod(steps.phase() - least, steps.step()) : least;
    }

    public boolean isNeverNull() {
        return absence == null;
    }

    /** This time plus a span that lies in some range. */
    public TimeColumn plus(Range span) {
        Grid moved = grid instanceof Steps steps && span.least() == span.most()
                ? new Steps(steps.step(), steps.phase() + span.least())
                : Grid.ANY;
        return new TimeColumn(lag - span.least(), offset.plus(span), moved, absence);
    }

    /** The same time, in rows that come some time later than they could. */
    public TimeColumn delayed(long delay) {
        return new TimeColumn(lag + delay, offset, grid instanceof Periods ? Grid.ANY : grid, absence);
    }

    /** The same time, in rows that have waited until another was settled. Offsets then refer to that other. */
    public TimeColumn heldBy(TimeColumn other) {
        Range apart = offset.minus(other.offset);
        return new TimeColumn(other.lag - apart.least(), apart, grid, absence);
    }

    public TimeColumn at(Range other) {
        return new TimeColumn(lag, other, grid, absence);
    }

    /** The same time after an outer join, in which a side can be missing. */
    public TimeColumn absentWith(String side) {
        return new TimeColumn(lag, offset, grid, absence == null ? side : "either");
    }

    /** A time that is this one in some rows, and another in the rest. */
    public TimeColumn or(TimeColumn other, boolean neverNull) {
        return new TimeColumn(
                Math.max(lag, other.lag),
                new Range(Math.min(offset.least(), other.offset.least()), Math.max(offset.most(), other.offset.most())),
                grid.equals(other.grid) ? grid : Grid.ANY,
                neverNull ? null : "either");
    }

    /** The first of this time and another that has a value. No row of a join lacks both its sides. */
    TimeColumn orElse(TimeColumn other) {
        return or(
                other,
                absence == null
                        || other.absence == null
                        || absence.equals("-" + other.absence)
                        || other.absence.equals("-" + absence));
    }

    /**
     * The lag that suffices to close windows with these boundaries. A window's last value lies one step before its end,
     * and so windows of windows close together.
     */
    public long lagOfWindows(Steps boundaries) {
        long step = grid instanceof Steps own
                        && boundaries.step() % own.step() == 0
                        && (boundaries.phase() - own.phase()) % own.step() == 0
                ? own.step()
                : 1;
        return lag >= step ? lag - step : lag;
    }

    /** The start of the bucket that holds this time. */
    TimeColumn floor(Steps buckets) {
        return new TimeColumn(
                lagOfWindows(buckets) + buckets.step(),
                offset.plus(new Range(1 - buckets.step(), 0)),
                buckets,
                absence);
    }

    /** The start of the period that holds this time. It lies within {@code before} of it. */
    public TimeColumn floor(String zone, boolean local, Constants.Interval period, Range before) {
        long ofEnd = lag;
        if (grid instanceof Periods own
                && own.zone().equals(zone)
                && zone.equals("UTC")
                && own.months() > 0
                && period.months() > 0
                && period.months() % own.months() == 0) {
            ofEnd = lag - own.allowance();
        } else if (zone.equals("UTC") && period.months() > 0) {
            ofEnd = lagOfWindows(new Steps(Constants.DAY, 0));
        }
        long allowance = -before.least();
        return new TimeColumn(
                ofEnd + allowance,
                offset.plus(before),
                new Periods(zone, local, period.months(), period.exact(), allowance),
                absence);
    }
}
