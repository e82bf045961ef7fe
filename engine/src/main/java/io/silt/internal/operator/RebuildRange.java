package io.silt.internal.operator;

import static io.silt.internal.sql.Sql.quote;

import io.silt.internal.pipeline.step.WindowSpec;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a table's output is laid out in event time, so that it can be rebuilt from some time on.
 *
 * @param column the output's time: a window's end, or else the watermark's column
 * @param reach how long before that time, in microseconds, an input row can lie and still bear on an output row
 */
public record RebuildRange(String column, @Nullable WindowSpec window, long reach) {
    /** The same output, on which rows bear that lie further back by some span. */
    public RebuildRange reaching(Duration further) {
        return new RebuildRange(column, window, reach + Micros.of(further));
    }

    /** A condition on the output: whether a rebuild since a time replaces the row. */
    public String isSince(long since) {
        return quote(column) + (window == null ? " >= " : " > ") + Sql.timestamp(since);
    }

    /** The time before which no input bears on a rebuild. A session can have begun at any. */
    public long inputSince(long since) {
        return window instanceof WindowSpec.Sessions ? Micros.NEVER : Micros.minus(since, reach);
    }

    /** From when a query that reads this output must be rebuilt, if this is from a time. {@code reader} is its own range. */
    public long affected(long since, Optional<RebuildRange> reader) {
        if (window == null) {
            return since;
        }
        if (reader.map(RebuildRange::window).isEmpty() || window instanceof WindowSpec.Sessions) {
            return Micros.NEVER;
        }
        return window instanceof WindowSpec.Sliding sliding
                ? Micros.minus(since, Micros.of(sliding.size().minus(sliding.slide())))
                : since;
    }
}
