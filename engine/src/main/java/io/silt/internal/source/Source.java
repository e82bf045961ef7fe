package io.silt.internal.source;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.checkpoint.StateStore;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An input that is read in bounded batches.
 *
 * <p>The position is the only memory that counts: a source may be asked to read from the same position again, or from
 * one that another process reached.
 */
public interface Source extends AutoCloseable {
    /**
     * What a read may use.
     *
     * @param maxRows a bound beside the source's own, after a larger batch has run out of memory
     */
    record Context(Session session, StateStore.Batch state, Instant now, long maxRows) {
        public Context(Session session, StateStore.Batch state, Instant now) {
            this(session, state, now, Long.MAX_VALUE);
        }

        public Context withMaxRows(long rows) {
            return new Context(session, state, now, rows);
        }
    }

    /**
     * A part of the input.
     *
     * @param rows a query with the source's columns, {@link Lineage#COLUMN} and {@link Lineage#METADATA}
     * @param settled false if rows that belong with these are still to come, so the watermark must wait
     * @param done how much of the known input has been read after this, from 0 to 1
     * @param waitingSince when the oldest of the rows became available
     * @param arrival an enqueue time that none of the rows exceeds, or {@link LogKeys#NO_ARRIVAL}
     */
    record Batch(
            String rows,
            long count,
            JsonNode position,
            boolean settled,
            double done,
            Instant waitingSince,
            long arrival) {
        public Batch withRows(String otherRows, long otherCount) {
            return new Batch(otherRows, otherCount, position, settled, done, waitingSince, arrival);
        }
    }

    /** {@code isRead} says whether all rows have been read that were written by then. */
    record WriterWatermark(long micros, boolean isRead) {}

    Schema schema();

    /** The fields of the struct {@code _source}. */
    Schema metadata();

    /** Reads on from a position, null at the start. Empty if there is nothing new. */
    Optional<Batch> read(@Nullable JsonNode position, Context context);

    /** Whether a read would find nothing, whatever end is fixed. */
    boolean isDrained(@Nullable JsonNode position, Context context);

    /** Like {@link #isDrained}, but also true if the rows that are left have to wait for more input. */
    default boolean isCaughtUp(@Nullable JsonNode position, Context context) {
        return isDrained(position, context);
    }

    /** When the oldest rows that are still unread became available; empty if there are none. */
    Optional<Instant> oldestUnread(@Nullable JsonNode position, Context context);

    /**
     * Called before a run asks anything, so that a source may answer the whole run from one look at its input.
     *
     * @param onDemand whether the run must take in all that there is, whatever finding it costs
     */
    default void newRun(boolean onDemand) {}

    /** A time, in microseconds, that no unread row which this process knows of exceeds in a column. This is cheap. */
    default long greatestUnread(JsonNode position, String column) {
        return Long.MAX_VALUE;
    }

    /** Reads no further than the input reaches now, until {@link #releaseEnd}. */
    void fixEnd();

    void releaseEnd();

    /**
     * The event time that watermarks must not count beyond, since a source is behind; or {@link LogKeys#NO_HOLD}.
     *
     * @param greatest the greatest event time so far, by the number of the source in a union
     */
    default long hold(Map<Integer, Long> greatest, @Nullable JsonNode position, Context context) {
        return LogKeys.NO_HOLD;
    }

    /** The watermark that the query which writes the input had at a position, if that is known. */
    default Optional<WriterWatermark> writerWatermark(JsonNode position) {
        return Optional.empty();
    }

    /** Whether it remembers more than its position, in the query's state. */
    default boolean keepsState() {
        return false;
    }

    /** Fails, without reading, if the input is no longer the one that a position was reached in. */
    default void verify(@Nullable JsonNode position) {}

    /** Lets a read from the start leave out the rows whose time in a column is before some microsecond. */
    default void maySkip(String column, long before) {}

    /** Says what reading from the start again would not bring back; empty if it would bring back all. */
    default Optional<String> missingHistory(Context context) {
        return Optional.empty();
    }

    /** A query like a batch's, without rows. */
    default String noRows() {
        return "SELECT *, %s, CAST(NULL AS %s) AS %s FROM (%s)"
                .formatted(
                        Lineage.start("0", "NULL::TIMESTAMPTZ"),
                        metadata().sql(),
                        Lineage.METADATA,
                        schema().emptyQuery());
    }

    @Override
    default void close() {}
}
