package io.silt.internal.ingest.hub;

import java.time.Instant;
import java.util.List;
import java.util.OptionalLong;

/**
 * A hub that is a plain log, as a Kafka topic is. It keeps no times of its own: an event's time is what its producer
 * claims, and {@link Instant#EPOCH} stands for every time that is unknown. Any offset may be without an event, and the
 * log's end can be cut off and written again. An {@link Extent} ends before the first open transaction.
 */
public interface LogHub extends Hub {
    long NO_EPOCH = -1;

    /** A topic as it is now. One that was deleted and created again has a new {@code id}. */
    record Topic(String cluster, String id, List<String> partitions) {}

    /** What a read found. */
    sealed interface Scan {}

    /** An offset, and the leader epoch that wrote it, or a later one. */
    record Place(long offset, long epoch) {}

    /** An event and its leader epoch. */
    record Entry(HubEvent event, long epoch) {}

    /** All committed events from the range's start up to {@code end}, which lies within the range. */
    record Slice(List<Entry> entries, Place end) implements Scan {}

    /** Retention has removed the offsets from the range's start up to this one. */
    record Expired(long through) implements Scan {}

    /** What was read before is gone from this offset on. The offset before it was written in {@code epoch}. */
    record Truncated(long from, long epoch) implements Scan {}

    Topic topic();

    /**
     * Reads from the range's start, at least one offset far.
     *
     * @param epoch that of the offset before the range, when it was read; or {@link #NO_EPOCH}
     */
    Scan scan(String partition, Range range, long epoch);

    /** The first committed offset whose timestamp is at or after a time. */
    OptionalLong firstSince(String partition, Instant time);

    /** The newest offset, even if its transaction is open, or -1. */
    long lastWritten(String partition);

    @Override
    default Description describe() {
        return new Description(Instant.EPOCH, topic().partitions());
    }

    /** Unlike an event hub's, the result may be empty. Only {@link #scan} tells why. */
    @Override
    default List<HubEvent> read(String partition, Range range) {
        return scan(partition, range, NO_EPOCH) instanceof Slice slice
                ? slice.entries().stream().map(Entry::event).toList()
                : List.of();
    }
}
