package io.silt.internal.source.table;

import io.silt.internal.delta.maintenance.Vacuum;
import io.silt.internal.delta.protocol.LogEntry;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.util.Micros;
import org.jspecify.annotations.Nullable;

/**
 * How far a table has been read: everything up to {@code version}, except for what one of the rests names.
 *
 * @param table the Delta table's id
 * @param owner the query that wrote it then, which a refresh changes
 * @param settled whether the table's writer had settled at that version
 * @param arrival the table's {@link LogKeys#ARRIVAL} at that version
 * @param hold likewise, its {@link LogKeys#HOLD}
 * @param watermark likewise, its {@link LogKeys#WATERMARK}; null if it has never had one
 */
record TablePosition(
        String table,
        String owner,
        long version,
        boolean settled,
        long arrival,
        long hold,
        @Nullable Long watermark,
        @Nullable RowsLeft rowsLeft,
        @Nullable TimesLeft timesLeft) {
    /**
     * Of the files that {@code version} added, or of all that it has if {@code snapshot}, those from index
     * {@code file} are unread, but for that one's first rows.
     */
    record RowsLeft(boolean snapshot, int file, long rows) {}

    /**
     * In the files added from version {@code since} on, and in all that it has if {@code snapshot}, the rows are unread
     * whose {@code column} is at least {@code from}.
     *
     * @param frontier the table's frontier at {@code version}
     * @param begun a slice that comes next, and of which the first rows are read already
     */
    record TimesLeft(
            boolean snapshot,
            long since,
            String column,
            long from,
            long frontier,
            @Nullable Begun begun) {
        TimesLeft(boolean snapshot, long since, String column, long from, long frontier) {
            this(snapshot, since, column, from, frontier, null);
        }

        TimesLeft having(Begun slice) {
            return new TimesLeft(snapshot, since, column, from, frontier, slice);
        }
    }

    /** Of the unread rows below the time {@code cut} that the table has up to {@code version}, the next one. */
    record Begun(long version, long cut, int file, long row) {}

    /** Whether all that is unread of its version lies beyond the table's frontier. */
    boolean waitsForFrontier() {
        return timesLeft != null
                && timesLeft.begun() == null
                && timesLeft.frontier() != Micros.NEVER
                && timesLeft.from() >= timesLeft.frontier();
    }

    Vacuum.Unread unread() {
        if (timesLeft != null) {
            return new Vacuum.Unread(timesLeft.since(), timesLeft.snapshot());
        }
        return rowsLeft == null
                ? new Vacuum.Unread(version + 1, false)
                : new Vacuum.Unread(version, rowsLeft.snapshot());
    }

    TablePosition after(LogEntry commit) {
        Long unsettled = commit.txnVersions().get(LogKeys.UNSETTLED);
        return new TablePosition(
                table,
                owner,
                commit.version(),
                unsettled == null ? settled : unsettled == 0,
                commit.txnVersions().getOrDefault(LogKeys.ARRIVAL, arrival),
                commit.txnVersions().getOrDefault(LogKeys.HOLD, hold),
                commit.txnVersions().getOrDefault(LogKeys.WATERMARK, watermark),
                null,
                null);
    }

    TablePosition leaving(@Nullable RowsLeft rest) {
        return new TablePosition(table, owner, version, settled, arrival, hold, watermark, rest, null);
    }

    TablePosition leaving(@Nullable TimesLeft rest) {
        return new TablePosition(table, owner, version, settled, arrival, hold, watermark, null, rest);
    }
}
