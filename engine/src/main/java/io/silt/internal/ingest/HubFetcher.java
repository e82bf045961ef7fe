package io.silt.internal.ingest;

import io.silt.SiltException;
import io.silt.internal.ingest.HubMarks.Lane;
import io.silt.internal.ingest.HubMarks.Mark;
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

/** Reads what follows a partition's mark from the hub, and tells loss from holes that the hub itself has. */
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
     * The next step from a partition's mark towards {@code through}, which must lie beyond it.
     *
     * @param shares how many partitions share the bounds of one commit
     */
    Advance next(HubMarks marks, Lane lane, long through, int shares) {
        if (hub instanceof LogHub log) {
            return nextInLog(log, marks, lane, range(marks.next(lane), null, through, shares));
        }
        Optional<Mark> mark = marks.mark(lane);
        Hub.Extent extent = hub.extent(lane.partition());
        Mark end = new Mark(through, Micros.of(extent.lastEnqueued()));
        if (extent.last() < through) {
            throw new SiltException(
                    "Partition %s of '%s' ends at %s, before event %s. Check that the connection is to the trigger's hub."
                            .formatted(lane.partition(), spec.name(), extent.last(), through));
        }
        long first = mark.map(known -> known.sequenceNumber() + 1).orElse(extent.first());
        if (first < extent.first()) {
            return lost(marks, lane, new Mark(Math.min(through, extent.first() - 1), end.enqueued()), shares);
        }
        long start = marks.snapshot().mark(HubMarks.START).orElse(Micros.NEVER);
        if (first > through || end.enqueued() < start) {
            return Advance.skipping(marks, lane, end, -1);
        }
        Instant notBefore = start == Micros.NEVER
                        || mark.filter(known -> known.enqueued() >= start).isPresent()
                ? null
                : Micros.toInstant(start);
        List<HubEvent> events = hub.read(lane.partition(), range(first, notBefore, through, shares));
        if (notBefore == null && mark.isPresent() && !isUnbroken(first, events)) {
            // A jump is a hole only if retention has not moved past its start meanwhile.
            long retained = hub.extent(lane.partition()).first();
            if (first < retained && events.get(0).sequenceNumber() > first) {
                return lost(
                        marks,
                        lane,
                        new Mark(Math.min(through, events.get(0).sequenceNumber() - 1), end.enqueued()),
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
                ? Advance.skipping(marks, lane, new Mark(through, events.get(0).enqueuedMicros()), -1)
                : Advance.over(marks, lane, within);
    }

    private Hub.Range range(long first, @Nullable Instant notBefore, long last, int shares) {
        return new Hub.Range(first, notBefore, last, spec.maxEventsPerTrigger() / shares, MAX_BYTES / shares);
    }

    private Advance nextInLog(LogHub log, HubMarks marks, Lane lane, Hub.Range range) {
        Mark mark = marks.mark(lane).orElseThrow();
        LogHub.Scan scan = log.scan(lane.partition(), range, mark.epoch());
        if (scan instanceof LogHub.Expired expired) {
            return lost(marks, lane, new Mark(expired.through(), mark.enqueued()), 1);
        }
        if (scan instanceof LogHub.Truncated truncated) {
            acceptLoss(
                    "Partition %s of %s was truncated: events %s to %s have landed, but their offsets now go to others"
                            .formatted(lane.partition(), spec.title(), truncated.from(), mark.sequenceNumber()));
            return Advance.skipping(
                    marks, lane, new Mark(truncated.from() - 1, mark.enqueued(), truncated.epoch()), truncated.from());
        }
        return LogArrivals.advance(marks, lane, (LogHub.Slice) scan, range.last(), clock.instant());
    }

    private static boolean isUnbroken(long first, List<HubEvent> events) {
        return unbrokenLength(first, events) == events.size();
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
    Advance lost(HubMarks marks, Lane lane, Mark to, int shares) {
        long first = marks.next(lane);
        List<HubEvent> captured = archive == null
                ? List.of()
                : archive.read(marks, lane, range(first, null, to.sequenceNumber(), shares));
        if (captured.isEmpty()) {
            return giveUp(marks, lane, to);
        }
        if (captured.get(0).sequenceNumber() > first) {
            return giveUp(marks, lane, new Mark(captured.get(0).sequenceNumber() - 1, to.enqueued()));
        }
        Advance step = Advance.over(marks, lane, captured);
        return new Advance(lane, step.plannedIn(), step.from(), CaptureArchive.roundedUp(step.to()), step.events(), -1);
    }

    /** The step over events that can no longer be had, if the pipeline accepts their loss. */
    private Advance giveUp(HubMarks marks, Lane lane, Mark to) {
        long first = marks.next(lane);
        acceptLoss("Events %s to %s of partition %s are no longer in %s%s"
                .formatted(
                        first,
                        to.sequenceNumber(),
                        lane.partition(),
                        spec.title(),
                        archive == null ? "" : ", nor in its Capture at " + archive));
        return Advance.skipping(marks, lane, to, first);
    }

    private void acceptLoss(String loss) {
        if (spec.failOnDataLoss()) {
            throw new SiltException(
                    loss + ". The partition is stopped. To record the loss and go on, set 'failOnDataLoss: false'.");
        }
        LOG.warn("{}. The loss is recorded in the table's log.", loss);
    }
}
