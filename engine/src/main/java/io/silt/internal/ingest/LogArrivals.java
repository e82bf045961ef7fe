package io.silt.internal.ingest;

import io.silt.internal.ingest.HubOffsets.CommittedOffset;
import io.silt.internal.ingest.HubOffsets.HubPartition;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.ingest.hub.LogHub.Entry;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Makes enqueue times out of producers' timestamps. The frontier needs times that never go back within a partition,
 * never fall below what it has passed, and do not run ahead of the clock.
 */
final class LogArrivals {
    private LogArrivals() {}

    static boolean isCredible(HubEvent event, Instant now) {
        return event.enqueuedTime().isAfter(Instant.EPOCH)
                && !event.enqueuedTime().isAfter(now);
    }

    /** The range of a slice of a pull that ends at {@code through}. */
    static OffsetRange rangeOf(
            HubOffsets offsets, HubPartition hubPartition, LogHub.Slice slice, long through, Instant now) {
        CommittedOffset committed = offsets.committed(hubPartition).orElseThrow();
        List<Entry> entries = slice.entries();
        LogHub.Place end = slice.end();
        int credible = entries.size();
        while (credible > 0 && !isCredible(entries.get(credible - 1).event(), now)) {
            credible--;
        }
        // Dating the last events by the clock would drag the rest of a backlog along, so they lead the next range.
        if (credible > 0 && credible < entries.size() && end.offset() < through) {
            entries = entries.subList(0, credible);
            Entry last = entries.get(credible - 1);
            end = new LogHub.Place(last.event().sequenceNumber(), last.epoch());
        }
        long complete = offsets.snapshot().txnVersion(hubPartition.completeId()).orElse(Micros.NEVER);
        List<HubEvent> events =
                dated(entries, Math.max(committed.enqueued(), Math.max(complete, offsets.frontier())), now);
        long enqueued = events.isEmpty()
                ? committed.enqueued()
                : events.get(events.size() - 1).enqueuedMicros();
        return new OffsetRange(
                hubPartition,
                offsets.generation(),
                Optional.of(committed),
                new CommittedOffset(end.offset(), enqueued, end.epoch()),
                events,
                -1);
    }

    /** An event without a credible time arrived no later than the next that has one, or else than now. */
    private static List<HubEvent> dated(List<Entry> entries, long floor, Instant now) {
        long[] times = new long[entries.size()];
        long following = Micros.of(now);
        for (int i = times.length - 1; i >= 0; i--) {
            HubEvent event = entries.get(i).event();
            following = isCredible(event, now) ? event.enqueuedMicros() : following;
            times[i] = following;
        }
        List<HubEvent> events = new ArrayList<>(times.length);
        long reached = floor;
        for (int i = 0; i < times.length; i++) {
            reached = Math.max(reached, times[i]);
            events.add(entries.get(i).event().enqueuedAt(Micros.toInstant(reached)));
        }
        return events;
    }
}
