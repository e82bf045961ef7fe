package io.silt.internal.operator.ordered;

import static java.util.stream.Collectors.joining;

import io.silt.internal.schema.Column;
import io.silt.internal.sql.Sql;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Window functions that share a partition, and when their rows are final.
 *
 * @param calls by the column that each adds
 * @param inputs the columns that the calls read, {@code keys} included
 */
public record OrderedSpec(List<String> keys, Map<Column, WindowCall> calls, List<String> inputs, Timing timing) {
    /** The column that calls order by in place of the event time. It is in microseconds. */
    public static final String TIME = "_silt_time";

    /** Times are microseconds, as SQL over a row. */
    public sealed interface Timing {
        String time();
    }

    /** All rows of a partition have come once the watermark reaches {@code time}, so the calls may have any order and frame. */
    public record WholePartitions(String time) implements Timing {}

    /**
     * The calls all have one order, which starts with {@link #TIME}, and frames that end within some time of their row.
     *
     * @param lag how far the time can trail the watermark
     * @param lastOfKey the greatest time that a row of the same key can have; null if there is none
     * @param forgetAfter the silence after which a key starts afresh; null for never
     */
    public record ByEventTime(
            String time,
            long lag,
            @Nullable String lastOfKey,
            @Nullable Duration forgetAfter) implements Timing {}

    /** How long a row waits for those after it, in microseconds. */
    public long lookahead() {
        return timing instanceof ByEventTime
                ? calls.values().stream().mapToLong(call -> call.frame().end()).reduce(0, Math::max)
                : 0;
    }

    /** How far past its {@link #TIME} the watermark is when a row is written. */
    long delay() {
        return timing instanceof ByEventTime ordered ? ordered.lag() + lookahead() : 0;
    }

    String partition(String... further) {
        List<String> all =
                Stream.concat(keys.stream().map(Sql::quote), Stream.of(further)).toList();
        return all.isEmpty() ? "" : "PARTITION BY " + String.join(", ", all);
    }

    /** The select list of what a written row leaves for later ones. */
    String remembered() {
        return Stream.concat(inputs.stream().map(Sql::quote), Stream.of(TIME, OrderedOperator.SEQUENCE))
                .collect(joining(", "));
    }

    /** Those of some rows whose key is among others'. */
    String withKeysOf(String rows, String others) {
        return "FROM (%s) history SEMI JOIN (%s) due ON %s"
                .formatted(rows, others, Sql.sameKeys("history", "due", keys));
    }
}
