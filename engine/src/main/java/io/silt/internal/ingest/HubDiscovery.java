package io.silt.internal.ingest;

import io.silt.SiltException;
import io.silt.internal.ingest.HubOffsets.CommittedOffset;
import io.silt.internal.ingest.HubOffsets.HubPartition;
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
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;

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
        offsets.complete().keySet().stream()
                .map(partition -> new HubPartition(offsets.generation(), partition))
                .forEach(hubPartition -> ends.put(hubPartition, end(offsets, hubPartition)));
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
        List<HubPartition> partitions = hub.describe().partitions().stream()
                .map(partition -> new HubPartition(offsets.generation(), partition))
                .sorted(Comparator.comparing(hubPartition -> offsets.committed(hubPartition)
                        .map(CommittedOffset::enqueued)
                        .orElse(Micros.NEVER)))
                .toList();
        for (HubPartition hubPartition : partitions) {
            Hub.Extent extent = hub.extent(hubPartition.partition());
            long next = Math.max(extent.first(), offsets.next(hubPartition));
            List<HubEvent> unread = next <= extent.last()
                    ? hub.read(hubPartition.partition(), new Hub.Range(next, null, extent.last(), 1, Long.MAX_VALUE))
                    : List.of();
            if (!unread.isEmpty()) {
                Instant now = clock.instant();
                boolean unknown = hub instanceof LogHub && !LogArrivals.isCredible(unread.get(0), now);
                return Optional.of(new Backlog(
                        hubPartition.partition(), unknown ? now : unread.get(0).enqueuedTime()));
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
    void releaseCaughtUp(HubOffsets before, Duration slack) {
        HubGenerations.requireAt(before, hub.address());
        long newest = before.enqueued().values().stream().max(Long::compare).orElse(Micros.NEVER);
        if (newest == Micros.NEVER) {
            return;
        }
        // Statistics are in milliseconds, so a finer frontier would leave the last file looking unfinished.
        long frontier = newest + 1000;
        List<HubPartition> caughtUp = before.complete().entrySet().stream()
                .filter(partition -> partition.getValue() < frontier - Micros.of(slack))
                .map(partition -> new HubPartition(before.generation(), partition.getKey()))
                .filter(hubPartition -> isCaughtUp(before, hubPartition))
                .toList();
        if (!caughtUp.isEmpty()) {
            table.commitVersions(offsets -> caughtUp.stream()
                    .filter(hubPartition -> offsets.snapshot()
                                    .txnVersion(hubPartition.completeId())
                                    .orElse(Micros.NEVER)
                            < frontier)
                    .collect(Collectors.toMap(HubPartition::completeId, hubPartition -> frontier)));
        }
    }

    /** Whether the offsets are of the hub as it is now, and each of its partitions is read to its end. */
    boolean isDrained(HubOffsets offsets) {
        HubGenerations.requireAt(offsets, hub.address());
        return isRecorded(offsets)
                && offsets.complete().keySet().stream()
                        .allMatch(partition -> isCaughtUp(offsets, new HubPartition(offsets.generation(), partition)));
    }

    private boolean isRecorded(HubOffsets offsets) {
        Set<String> recorded = offsets.complete().keySet();
        if (hub instanceof LogHub log) {
            LogHub.Topic topic = log.topic();
            return offsets.isOf(topic) && recorded.containsAll(topic.partitions());
        }
        Hub.Description description = hub.describe();
        return offsets.created().equals(OptionalLong.of(description.createdMicros()))
                && recorded.containsAll(description.partitions());
    }

    private boolean isCaughtUp(HubOffsets offsets, HubPartition hubPartition) {
        if (hub instanceof LogHub log) {
            // What waits behind an open transaction is unread too.
            return offsets.next(hubPartition) == log.lastWritten(hubPartition.partition()) + 1;
        }
        Hub.Extent extent = hub.extent(hubPartition.partition());
        return offsets.committed(hubPartition)
                        .map(CommittedOffset::sequenceNumber)
                        .orElse(extent.first() - 1)
                >= extent.last();
    }
}
