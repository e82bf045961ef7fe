package io.silt.internal.ingest;

import io.silt.internal.ingest.HubOffsets.CommittedOffset;
import io.silt.internal.ingest.HubOffsets.HubPartition;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.util.Micros;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The offsets of a partition that one commit adds, with their events. It applies only while the committed offset is
 * still {@code from}, and the hub still in the generation that it was planned in.
 *
 * @param lostFrom the first event of the range if retention took them all, or the first that a truncation took; else -1
 */
record OffsetRange(
        HubPartition hubPartition,
        long plannedIn,
        Optional<CommittedOffset> from,
        CommittedOffset to,
        List<HubEvent> events,
        long lostFrom) {
    /** The range of events that follow the committed offset with nothing left out. */
    static OffsetRange over(HubOffsets offsets, HubPartition hubPartition, List<HubEvent> events) {
        Optional<CommittedOffset> from = offsets.committed(hubPartition);
        long enqueued =
                events.stream().mapToLong(HubEvent::enqueuedMicros).max().orElseThrow();
        CommittedOffset to = new CommittedOffset(
                events.get(events.size() - 1).sequenceNumber(),
                Math.max(enqueued, from.map(CommittedOffset::enqueued).orElse(enqueued)));
        return new OffsetRange(
                hubPartition,
                offsets.generation(),
                from,
                to,
                events.stream().filter(offsets.wanted(hubPartition)).toList(),
                -1);
    }

    /** A step over numbers that have no wanted event. */
    static OffsetRange skipping(HubOffsets offsets, HubPartition hubPartition, CommittedOffset to, long lostFrom) {
        return new OffsetRange(
                hubPartition, offsets.generation(), offsets.committed(hubPartition), to, List.of(), lostFrom);
    }

    /** Whether the committed offset goes back, because the partition's log was truncated. */
    boolean rewinds() {
        return from.filter(committed -> committed.sequenceNumber() > to.sequenceNumber())
                .isPresent();
    }

    boolean appliesTo(HubOffsets offsets) {
        return offsets.generation() == plannedIn
                && offsets.committed(hubPartition).equals(from);
    }

    static Map<String, Long> txnVersions(List<OffsetRange> ranges, HubOffsets before) {
        Map<String, Long> txnVersions = new HashMap<>();
        ranges.forEach(range -> txnVersions.putAll(range.txnVersions(before)));
        return txnVersions;
    }

    private Map<String, Long> txnVersions(HubOffsets before) {
        Map<String, Long> txnVersions = new HashMap<>();
        txnVersions.put(hubPartition.sequenceId(), to.sequenceNumber());
        txnVersions.put(hubPartition.enqueuedId(), to.enqueued());
        if (to.epoch() != from.map(CommittedOffset::epoch).orElse(LogHub.NO_EPOCH)) {
            txnVersions.put(hubPartition.epochId(), to.epoch());
        }
        // From the events alone: after a skip, the committed offset's time is only an upper bound.
        long complete = before.snapshot().txnVersion(hubPartition.completeId()).orElse(Micros.NEVER);
        txnVersions.put(
                hubPartition.completeId(),
                events.stream().mapToLong(HubEvent::enqueuedMicros).reduce(complete, Math::max));
        if (!events.isEmpty()
                && before.snapshot().txnVersion(hubPartition.firstId()).isEmpty()) {
            txnVersions.put(hubPartition.firstId(), events.get(0).enqueuedMicros());
        }
        if (lostFrom >= 0) {
            txnVersions.put(hubPartition.lostId() + lostFrom, (rewinds() ? from.orElseThrow() : to).sequenceNumber());
        }
        return txnVersions;
    }
}
