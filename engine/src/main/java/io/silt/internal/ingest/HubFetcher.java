package io.silt.internal.ingest;

import io.silt.SiltException;
import io.silt.internal.ingest.HubOffsets.CommittedOffset;
import io.silt.internal.ingest.HubOffsets.HubPartition;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Micros;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads what follows a partition's committed offset from the hub, and tells loss from holes that the hub itself has. */
final class HubFetcher {
    private static final Logger LOG = LoggerFactory.getLogger(HubFetcher.class);
    private static final long MAX_BYTES = 32 << 20;

    private final Hub hub;
    private final SourceSpec.FromHub spec;
    private final @Nullable CaptureArchive archive;
    private final Clock clock;

    HubFetcher(Hub hub, SourceSpec.FromHub spec, @Nullable Location capture, Clock clock) {
        this.hub = hub;
        this.spec = spec;
        this.archive = capture == null ? null : new CaptureArchive(capture, spec.name());
        this.clock = clock;
    }

    /** How many partitions can share one commit, and each still get an event. */
    int maxShares() {
        return spec.maxEventsPerTrigger();
    }

    /**
     * The next range from a partition's committed offset towards {@code through}, which must lie beyond it.
     *
     * @param shares how many partitions share the bounds of one commit
     */
    OffsetRange next(HubOffsets offsets, HubPartition hubPartition, long through, int shares) {
        if (hub instanceof LogHub log) {
            return nextInLog(log, offsets, hubPartition, range(offsets.next(hubPartition), null, through, shares));
        }
        Optional<CommittedOffset> committed = offsets.committed(hubPartition);
        Hub.Extent extent = hub.extent(hubPartition.partition());
        CommittedOffset end = new CommittedOffset(through, Micros.of(extent.lastEnqueued()));
        if (extent.last() < through) {
            throw new SiltException(
                    "Partition %s of '%s' ends at %s, before event %s. Check that the connection is to the trigger's hub."
                            .formatted(hubPartition.partition(), spec.name(), extent.last(), through));
        }
        long first = committed.map(known -> known.sequenceNumber() + 1).orElse(extent.first());
        if (first < extent.first()) {
            return lost(
                    offsets,
                    hubPartition,
                    new CommittedOffset(Math.min(through, extent.first() - 1), end.enqueued()),
                    shares);
        }
        long start = offsets.snapshot().txnVersion(HubOffsets.START).orElse(Micros.NEVER);
        if (first > through || end.enqueued() < start) {
            return OffsetRange.skipping(offsets, hubPartition, end, -1);
        }
        Instant notBefore = start == Micros.NEVER
                        || committed.filter(known -> known.enqueued() >= start).isPresent()
                ? null
                : Micros.toInstant(start);
        List<HubEvent> events = hub.read(hubPartition.partition(), range(first, notBefore, through, shares));
        if (notBefore == null && committed.isPresent() && !isUnbroken(first, events)) {
            // A jump is a hole only if retention has not moved past its start meanwhile.
            long retained = hub.extent(hubPartition.partition()).first();
            if (first < retained && events.get(0).sequenceNumber() > first) {
                return lost(
                        offsets,
                        hubPartition,
                        new CommittedOffset(Math.min(through, events.get(0).sequenceNumber() - 1), end.enqueued()),
                        shares);
            }
            if (first < retained) {
                events = events.subList(0, unbrokenLength(first, events));
            }
        }
        List<HubEvent> within = events.stream()
                .filter(event -> event.sequenceNumber() <= through)
                .toList();
        return within.isEmpty()
                ? OffsetRange.skipping(
                        offsets,
                        hubPartition,
                        new CommittedOffset(through, events.get(0).enqueuedMicros()),
                        -1)
                : OffsetRange.over(offsets, hubPartition, within);
    }

    private Hub.Range range(long first, @Nullable Instant notBefore, long last, int shares) {
        return new Hub.Range(first, notBefore, last, spec.maxEventsPerTrigger() / shares, MAX_BYTES / shares);
    }

    private OffsetRange nextInLog(LogHub log, HubOffsets offsets, HubPartition hubPartition, Hub.Range range) {
        CommittedOffset committed = offsets.committed(hubPartition).orElseThrow();
        LogHub.Scan scan = log.scan(hubPartition.partition(), range, committed.epoch());
        if (scan instanceof LogHub.Expired expired) {
            return lost(offsets, hubPartition, new CommittedOffset(expired.through(), committed.enqueued()), 1);
        }
        if (scan instanceof LogHub.Truncated truncated) {
            acceptLoss(
                    "Partition %s of %s was truncated: events %s to %s have landed, but their offsets now go to others"
                            .formatted(
                                    hubPartition.partition(),
                                    spec.title(),
                                    truncated.from(),
                                    committed.sequenceNumber()));
            return OffsetRange.skipping(
                    offsets,
                    hubPartition,
                    new CommittedOffset(truncated.from() - 1, committed.enqueued(), truncated.epoch()),
                    truncated.from());
        }
        return LogArrivals.rangeOf(offsets, hubPartition, (LogHub.Slice) scan, range.last(), clock.instant());
    }

    private static boolean isUnbroken(long first, List<HubEvent> events) {
        return unbrokenLength(first, events) == events.size();
    }

    /**
     * How many of a delivery's events can land as they are. The host reads a batch in one go, so a jump within it is a hole
     * in the hub's own numbers, unless retention has overtaken the reader.
     */
    int losslessLength(String partition, List<HubEvent> events) {
        long first = events.get(0).sequenceNumber();
        int length = unbrokenLength(first, events);
        if (length < events.size() && hub.extent(partition).first() <= first + length) {
            while (length < events.size()
                    && events.get(length).sequenceNumber()
                            > events.get(length - 1).sequenceNumber()) {
                length++;
            }
        }
        return length;
    }

    /** How many of the events are numbered one after another, from {@code first}. */
    static int unbrokenLength(long first, List<HubEvent> events) {
        int length = 0;
        while (length < events.size() && events.get(length).sequenceNumber() == first + length) {
            length++;
        }
        return length;
    }

    /** The next step over events that the hub no longer has: from Capture where it has them, else as a loss. */
    OffsetRange lost(HubOffsets offsets, HubPartition hubPartition, CommittedOffset to, int shares) {
        long first = offsets.next(hubPartition);
        List<HubEvent> captured = archive == null
                ? List.of()
                : archive.read(offsets, hubPartition, range(first, null, to.sequenceNumber(), shares));
        if (captured.isEmpty()) {
            return giveUp(offsets, hubPartition, to);
        }
        if (captured.get(0).sequenceNumber() > first) {
            return giveUp(
                    offsets, hubPartition, new CommittedOffset(captured.get(0).sequenceNumber() - 1, to.enqueued()));
        }
        OffsetRange step = OffsetRange.over(offsets, hubPartition, captured);
        return new OffsetRange(
                hubPartition, step.plannedIn(), step.from(), CaptureArchive.roundedUp(step.to()), step.events(), -1);
    }

    /** The step over events that can no longer be had, if the pipeline accepts their loss. */
    private OffsetRange giveUp(HubOffsets offsets, HubPartition hubPartition, CommittedOffset to) {
        long first = offsets.next(hubPartition);
        acceptLoss("Events %s to %s of partition %s are no longer in %s%s"
                .formatted(
                        first,
                        to.sequenceNumber(),
                        hubPartition.partition(),
                        spec.title(),
                        archive == null ? "" : ", nor in its Capture at " + archive));
        return OffsetRange.skipping(offsets, hubPartition, to, first);
    }

    private void acceptLoss(String loss) {
        if (spec.failOnDataLoss()) {
            throw new SiltException(
                    loss + ". The partition is stopped. To record the loss and go on, set 'failOnDataLoss: false'.");
        }
        LOG.warn("{}. The loss is recorded in the table's log.", loss);
    }
}
