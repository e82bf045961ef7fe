package io.silt.internal.sink;

import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Session;
import java.util.List;

/** An output of a query. */
public interface Sink {
    /** The place where the files of pending writes are stored. */
    DeltaTable files();

    default List<String> partitionBy() {
        return List.of();
    }

    /** Fails unless a query without a checkpoint may start writing here. */
    void requireUnclaimed();

    /** Fails if a refresh must not replace what is here. */
    void requireReplaceable();

    /** Fails if rows with these columns could not be published. */
    void requireCompatible(Schema schema);

    /** Fails, without writing, if a record could not be published and built upon. */
    default void requireInStep(BatchRecord record) {}

    /** Brings the table's properties up to date, and fails if it cannot be continued. */
    default void configure() {}

    /**
     * Makes a record's rows visible, unless they are. Any number of processes may do so, at any time.
     *
     * @param recovering whether another run wrote their files, perhaps long ago
     */
    void publish(BatchRecord record, Session session, boolean recovering);
}
