package io.silt.internal.operator;

import io.silt.internal.checkpoint.StateTable;
import java.util.function.BiFunction;

/**
 * Output that an operator holds back until the watermark moves on, for {@code status} to explain.
 *
 * @param deadlines given the table's rows and the watermark, a query with a row for each thing that waits, whose {@link
 *     StateTable#EXPIRES} is the watermark that it waits for
 */
public record Waiting(StateTable table, Kind kind, BiFunction<String, Long, String> deadlines) {
    /** What waits. */
    public enum Kind {
        WINDOW,
        SESSION,
        /** A row whose window functions or processor need all rows before it. */
        ORDERED_ROW,
        UNMATCHED_ROW,
        ASOF_ROW,
        TIMER
    }

    /** Each row of the table waits until it expires. */
    public Waiting(StateTable table, Kind kind) {
        this(table, kind, (rows, watermark) -> rows);
    }
}
