package io.silt.internal.delta.commit;

import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.Snapshot;
import java.time.Instant;

/** The Delta library that checks and writes a table's commits. It never retries one on its own. */
public interface LogLibrary {
    /**
     * Writes the version after {@code base}, whose files {@code log} names.
     *
     * @return false if another writer took that version
     * @throws StorageException if the outcome is unknown
     */
    boolean commit(LogFiles.Segment log, Snapshot base, PendingCommit change, Instant now);
}
