package io.silt.internal.ingest;

import io.silt.SiltException;
import io.silt.internal.ingest.HubMarks.Lane;
import io.silt.internal.ingest.HubMarks.Mark;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.util.Micros;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Asks a hub who it is and where its partitions end, and notes the answers in the landing table. */
final class HubSurvey {
    private final Hub hub;
    private final SourceSpec.FromHub spec;
    private final LandingTable table;
    private final HubGenerations generations;
    private final Clock clock;

    HubSurvey(Hub hub, SourceSpec.FromHub spec, LandingTable table, HubGenerations generations, Clock clock) {
        this.hub = hub;
        this.spec = spec;
        this.table = table;
        this.generations = generations;
        this.clock = clock;
    }

    /** Brings the generation and its partitions up to date. */
    HubMarks identify() {
        if (hub instanceof LogHub log) {
            return table.note(new LogGenerations(log, spec, clock)::changes);
        }
        return generations.identify();
    }

    /** After a read: events of a hub that was created anew just now must not move the old marks. */
    void requireUnchanged(HubMarks marks) {
        if (hub instanceof LogHub log) {
            new LogGenerations(log, spec, clock).requireCurrent(marks);
        } else if (hub.describe().createdMicros() != marks.created().orElseThrow()) {
            throw new SiltException(
                    "The event hub '" + spec.name() + "' was created anew while it was read. Try again.");
        }
    }

    /** The last sequence number of each known partition. */
    Map<Lane, Long> ends(HubMarks marks) {
        Map<Lane, Long> ends = new LinkedHashMap<>();
        marks.complete().keySet().stream()
                .map(partition -> new Lane(marks.generation(), partition))
                .forEach(lane -> ends.put(lane, end(marks, lane)));
        markEmpty(marks, ends);
        return ends;
    }

    /** Only a partition with a mark notices when retention takes events before they are read. */
    private void markEmpty(HubMarks marks, Map<Lane, Long> ends) {
        List<Lane> empty = ends.entrySet().stream()
                .filter(end -> end.getValue() < 0 && marks.mark(end.getKey()).isEmpty())
                .map(Map.Entry::getKey)
                .toList();
        if (!empty.isEmpty()) {
            table.note(now -> {
                Map<String, Long> changes = new HashMap<>();
                empty.stream()
                        .filter(lane -> now.mark(lane).isEmpty())
                        .forEach(lane -> changes.putAll(lane.at(new Mark(-1, Micros.NEVER))));
                return changes;
            });
        }
    }

    /** A log that ends before its mark is given an end beyond it, so that a read finds out what happened. */
    long end(HubMarks marks, Lane lane) {
        long last = hub.extent(lane.partition()).last();
        return hub instanceof LogHub && last + 1 < marks.next(lane) ? marks.next(lane) : last;
    }

    /** When the next unread event was enqueued, in the partition whose mark is oldest among those that have one. */
    Optional<Backlog> oldestUnread(HubMarks marks) {
        HubGenerations.requireAt(marks, hub.address());
        List<Lane> lanes = hub.describe().partitions().stream()
                .map(partition -> new Lane(marks.generation(), partition))
                .sorted(Comparator.comparing(
                        lane -> marks.mark(lane).map(Mark::enqueued).orElse(Micros.NEVER)))
                .toList();
        for (Lane lane : lanes) {
            Hub.Extent extent = hub.extent(lane.partition());
            long next = Math.max(extent.first(), marks.next(lane));
            List<HubEvent> unread = next <= extent.last()
                    ? hub.read(lane.partition(), new Hub.Range(next, null, extent.last(), 1, Long.MAX_VALUE))
                    : List.of();
            if (!unread.isEmpty()) {
                Instant now = clock.instant();
                boolean unknown = hub instanceof LogHub && !LogArrivals.isCredible(unread.get(0), now);
                return Optional.of(new Backlog(
                        lane.partition(), unknown ? now : unread.get(0).enqueuedTime()));
            }
        }
        return Optional.empty();
    }

    /**
     * Lets the frontier pass the partitions that have nothing unread. It compares only the hub's own times: whatever
     * such a partition gets next is enqueued after the newest event that had landed before it was asked.
     *
     * @param slack leaves out the partitions that trail the newest event by less than this
     */
    void releaseCaughtUp(HubMarks before, Duration slack) {
        HubGenerations.requireAt(before, hub.address());
        long newest = before.enqueued().values().stream().max(Long::compare).orElse(Micros.NEVER);
        if (newest == Micros.NEVER) {
            return;
        }
        // Statistics are in milliseconds, so a finer frontier would leave the last file looking unfinished.
        long frontier = newest + 1000;
        List<Lane> caughtUp = before.complete().entrySet().stream()
                .filter(partition -> partition.getValue() < frontier - Micros.of(slack))
                .map(partition -> new Lane(before.generation(), partition.getKey()))
                .filter(lane -> isCaughtUp(before, lane))
                .toList();
        if (!caughtUp.isEmpty()) {
            table.note(marks -> caughtUp.stream()
                    .filter(lane -> marks.snapshot().mark(lane.completeId()).orElse(Micros.NEVER) < frontier)
                    .collect(Collectors.toMap(Lane::completeId, lane -> frontier)));
        }
    }

    boolean isCaughtUp(HubMarks marks, Lane lane) {
        if (hub instanceof LogHub log) {
            // What waits behind an open transaction is unread too.
            return marks.next(lane) == log.lastWritten(lane.partition()) + 1;
        }
        Hub.Extent extent = hub.extent(lane.partition());
        return marks.mark(lane).map(Mark::sequenceNumber).orElse(extent.first() - 1) >= extent.last();
    }
}
