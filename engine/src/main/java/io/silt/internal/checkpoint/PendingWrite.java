package io.silt.internal.checkpoint;

import io.silt.internal.delta.protocol.DataFile;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rows that are in storage but perhaps not yet in their table.
 *
 * @param schema the rows' columns, as Delta's JSON
 * @param previous the batch that wrote to the table before; -1 if none
 * @param upsert for {@link Mode#UPSERT}, which rows give way
 * @param takeOver for {@link Mode#TAKE_OVER}, what gives way
 */
public record PendingWrite(
        Mode mode,
        String schema,
        List<String> partitionBy,
        List<DataFile> files,
        long previous,
        @Nullable Upsert upsert,
        @Nullable TakeOver takeOver) {
    /** What happens to the rows that the table has. */
    public enum Mode {
        APPEND,
        UPSERT,
        REPLACE,
        /** Ends a refresh: replaces rows, schema and owner. */
        TAKE_OVER
    }

    /** The key columns, and a file in the checkpoint with the keys that are replaced or deleted. */
    public record Upsert(List<String> keys, DataFile touched) {}

    /**
     * The end of a refresh.
     *
     * @param owner the query that owned the table; null if none did
     * @param replaced a condition on the rows that go; null for all
     */
    public record TakeOver(@Nullable String owner, @Nullable String replaced) {}
}
