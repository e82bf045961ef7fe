package io.silt.internal.operator.ordered;

/**
 * The frame of a window function.
 *
 * @param start from the current row, in rows or microseconds; negative if before it
 * @param sql the frame's clause
 */
public record Frame(Unit unit, long start, long end, String sql) {
    public static final long UNBOUNDED_PRECEDING = Long.MIN_VALUE;
    public static final long UNBOUNDED_FOLLOWING = Long.MAX_VALUE;

    /** What the bounds count. */
    public enum Unit {
        ROWS,
        RANGE,
        GROUPS
    }

    /** {@code exclusion} is an EXCLUDE clause, or empty. */
    public static Frame of(Unit unit, long start, long end, String exclusion) {
        return new Frame(
                unit,
                start,
                end,
                "%s BETWEEN %s AND %s %s"
                        .formatted(unit, bound(start), bound(end), exclusion)
                        .strip());
    }

    private static String bound(long offset) {
        if (offset == 0) {
            return "CURRENT ROW";
        }
        boolean unbounded = offset == UNBOUNDED_PRECEDING || offset == UNBOUNDED_FOLLOWING;
        return (unbounded ? "UNBOUNDED" : String.valueOf(Math.abs(offset)))
                + (offset < 0 ? " PRECEDING" : " FOLLOWING");
    }

    boolean isRunning() {
        return start == UNBOUNDED_PRECEDING;
    }

    /** How far back rows must be kept as they are. In a running frame, those further back are in every later frame. */
    long reach() {
        return Math.max(0, -(isRunning() ? end : start));
    }
}
