package io.silt.internal.delta.commit;

import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.Snapshot;
import io.silt.internal.storage.StorageException;
import java.time.Instant;

/** Writes a table's commits. It never retries one, since the caller must first check the commit that won. */
public interface CommitWriter {
    /**
     * Writes the version after {@code base}, whose files {@code log} names.
     *
     * @return false if another writer took that version
     * @throws StorageException if the outcome is unknown
     */
    boolean commit(LogFiles.Segment log, Snapshot base, PendingCommit change, Instant now);
}
