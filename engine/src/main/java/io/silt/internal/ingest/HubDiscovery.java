package io.silt.internal.ingest;

import io.silt.SiltException;
import io.silt.internal.ingest.HubOffsets.CommittedOffset;
import io.silt.internal.ingest.HubOffsets.HubPartition;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.util.Micros;
import io.silt.internal.util.Threads;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** Asks a hub who it is and where its partitions end, and records the answers in its Bronze table. */
final class HubDiscovery {
    private final Hub hub;
    private final SourceSpec.FromHub spec;
    private final BronzeWriter table;
    private final HubGenerations generations;
    private final Clock clock;

    HubDiscovery(Hub hub, SourceSpec.FromHub spec, BronzeWriter table, HubGenerations generations, Clock clock) {
        this.hub = hub;
        this.spec = spec;
        this.table = table;
        this.generations = generations;
        this.clock = clock;
    }

    /** Brings the generation and its partitions up to date. */
    HubOffsets identify() {
        if (hub instanceof LogHub log) {
            return table.commitVersions(new LogGenerations(log, spec, clock)::changes);
        }
        return generations.identify();
    }

    /** After a read: events of a hub that was created anew just now must not move the old offsets. */
    void requireUnchanged(HubOffsets offsets) {
        if (hub instanceof LogHub log) {
            new LogGenerations(log, spec, clock).requireCurrent(offsets);
        } else if (hub.describe().createdMicros() != offsets.created().orElseThrow()) {
            throw new SiltException(
                    "The event hub '" + spec.name() + "' was created anew while it was read. Try again.");
        }
    }

    /** Asks for the last sequence number of each known partition, and gives the empty ones their first offset. */
    Map<HubPartition, Long> fixEnds(HubOffsets offsets) {
        Map<HubPartition, Long> ends = new LinkedHashMap<>();
        offsets.partitions().forEach(hubPartition -> ends.put(hubPartition, end(offsets, hubPartition)));
        commitEmpty(offsets, ends);
        return ends;
    }

    /** Only a partition with a committed offset notices when retention takes events before they are read. */
    private void commitEmpty(HubOffsets offsets, Map<HubPartition, Long> ends) {
        List<HubPartition> empty = ends.entrySet().stream()
                .filter(end ->
                        end.getValue() < 0 && offsets.committed(end.getKey()).isEmpty())
                .map(Map.Entry::getKey)
                .toList();
        if (!empty.isEmpty()) {
            table.commitVersions(now -> {
                Map<String, Long> changes = new HashMap<>();
                empty.stream()
                        .filter(hubPartition -> now.committed(hubPartition).isEmpty())
                        .forEach(
                                hubPartition -> changes.putAll(hubPartition.at(new CommittedOffset(-1, Micros.NEVER))));
                return changes;
            });
        }
    }

    /** A log that ends before its committed offset is given an end beyond it, so that a read finds out what happened. */
    long end(HubOffsets offsets, HubPartition hubPartition) {
        long last = hub.extent(hubPartition.partition()).last();
        return hub instanceof LogHub && last + 1 < offsets.next(hubPartition) ? offsets.next(hubPartition) : last;
    }

    /** When the next unread event was enqueued, in the partition that is furthest behind. */
    Optional<Backlog> oldestUnread(HubOffsets offsets) {
        HubGenerations.requireAt(offsets, hub.address());
        return hub.describe().partitions().stream()
                .map(partition -> new HubPartition(offsets.generation(), partition))
                .sorted(Comparator.comparing(hubPartition -> offsets.committed(hubPartition)
                        .map(CommittedOffset::enqueued)
                        .orElse(Micros.NEVER)))
                .flatMap(hubPartition ->
                        firstUnread(offsets, hubPartition)
                                .map(time -> new Backlog(hubPartition.partition(), time))
                                .stream())
                .findFirst();
    }

    /** When a partition's next unread event was enqueued. */
    Optional<Instant> firstUnread(HubOffsets offsets, HubPartition hubPartition) {
        Hub.Extent extent = hub.extent(hubPartition.partition());
        long next = Math.max(extent.first(), offsets.next(hubPartition));
        List<HubEvent> unread = next <= extent.last()
                ? hub.read(hubPartition.partition(), new Hub.Range(next, null, extent.last(), 1, Long.MAX_VALUE))
                : List.of();
        Instant now = clock.instant();
        return unread.stream()
                .findFirst()
                .map(event ->
                        hub instanceof LogHub && !LogArrivals.isCredible(event, now) ? now : event.enqueuedTime());
    }

    /** Asks, side by side, where the partitions end that keep the frontier from passing the newest event of some offsets. */
    PartitionEnds ends(HubOffsets offsets) {
        Map<HubPartition, Predicate<HubOffsets>> reached = new ConcurrentHashMap<>();
        Threads.each(trailing(offsets), hubPartition -> reached.put(hubPartition, askForEnd(hubPartition)));
        return new PartitionEnds(offsets.fullFrontier(), reached);
    }

    /** Like {@link #ends}, but only up to the first partition with unread events, which the frontier cannot pass anyway. */
    PartitionEnds endsOfSlowest(HubOffsets offsets) {
        Map<HubPartition, Predicate<HubOffsets>> reached = new HashMap<>();
        for (HubPartition hubPartition : trailing(offsets)) {
            if (!reached.computeIfAbsent(hubPartition, this::askForEnd).test(offsets)) {
                break;
            }
        }
        return new PartitionEnds(offsets.fullFrontier(), reached);
    }

    /** The slowest comes first. */
    private List<HubPartition> trailing(HubOffsets offsets) {
        HubGenerations.requireAt(offsets, hub.address());
        long frontier = offsets.fullFrontier();
        long generation = offsets.generation();
        return offsets.complete().entrySet().stream()
                .filter(partition -> partition.getValue() < frontier)
                .sorted(Map.Entry.comparingByValue())
                .map(partition -> new HubPartition(generation, partition.getKey()))
                .toList();
    }

    /** Whether the offsets are of the hub as it is now, and each of its partitions is read to its end. */
    boolean isDrained(HubOffsets offsets) {
        HubGenerations.requireAt(offsets, hub.address());
        return isRecorded(offsets)
                && offsets.partitions().stream()
                        .allMatch(hubPartition -> askForEnd(hubPartition).test(offsets));
    }

    /** Whether the offsets are of the hub as it is now, and know all its partitions. */
    boolean isRecorded(HubOffsets offsets) {
        Set<String> recorded = offsets.complete().keySet();
        if (hub instanceof LogHub log) {
            LogHub.Topic topic = log.topic();
            return offsets.isOf(topic) && recorded.containsAll(topic.partitions());
        }
        Hub.Description description = hub.describe();
        return offsets.created().equals(OptionalLong.of(description.createdMicros()))
                && recorded.containsAll(description.partitions());
    }

    /** Returns whether some offsets have come to where a partition ends now. */
    private Predicate<HubOffsets> askForEnd(HubPartition hubPartition) {
        if (hub instanceof LogHub log) {
            // What waits behind an open transaction is unread too.
            long last = log.lastWritten(hubPartition.partition());
            return offsets -> offsets.next(hubPartition) == last + 1;
        }
        Hub.Extent extent = hub.extent(hubPartition.partition());
        return offsets -> offsets.committed(hubPartition)
                        .map(CommittedOffset::sequenceNumber)
                        .orElse(extent.first() - 1)
                >= extent.last();
    }
}
