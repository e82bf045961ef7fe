package io.silt.internal.ingest.hub;

import io.silt.internal.util.Micros;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What Silt asks of an event hub. Implementations are thread-safe, and fail with {@link SiltException}. */
public interface Hub extends AutoCloseable {
    /** A hub as it is now. One that was deleted and created again has a new {@code created}. */
    record Description(Instant created, List<String> partitions) {
        public long createdMicros() {
            return Micros.of(created.truncatedTo(ChronoUnit.MILLIS));
        }
    }

    /**
     * Where a partition begins and ends.
     *
     * @param first the oldest event that retention has left, or {@code last + 1} if there is none
     * @param last the newest event ever enqueued, or -1
     */
    record Extent(long first, long last, Instant lastEnqueued) {}

    /** Where to read, and how much at most. Reading stops after the event that reaches {@code last}. */
    record Range(long first, @Nullable Instant notBefore, long last, int maxEvents, long maxBytes) {}

    /** Where the connection leads, if that tells hubs apart. This asks nobody. */
    default Optional<HubAddress> address() {
        return Optional.empty();
    }

    Description describe();

    Extent extent(String partition);

    /**
     * Reads events in order, leaving none out. The caller knows that an event at or after the range's start exists, so
     * the result is never empty; its last event may lie beyond the range.
     */
    List<HubEvent> read(String partition, Range range);

    @Override
    void close();
}
