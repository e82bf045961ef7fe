package io.silt.internal.ingest;

import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.delta.protocol.Snapshot;
import io.silt.internal.ingest.hub.HubAddress;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What a Bronze table's log says about its hub, in transaction versions. They alone say what has been read.
 *
 * <p>A hub that is deleted and created again starts a new generation, with offsets of its own. A generation is named by
 * its creation time, except for the first, 0, whose events can arrive before that time is known. A move to
 * another hub starts a generation too. The two hubs' lives may overlap, so it is named by the next number, and takes
 * events of any time.
 */
record HubOffsets(Snapshot snapshot) {
    private static final String PREFIX = "silt:hub:";
    /** The enqueue time before which events are not wanted. */
    static final String START = PREFIX + "start";

    /**
     * The last event of a partition that is accounted for, and a time that no event up to it exceeds.
     *
     * @param epoch for a {@link LogHub}, the leader epoch that wrote the event
     */
    record CommittedOffset(long sequenceNumber, long enqueued, long epoch) {
        CommittedOffset(long sequenceNumber, long enqueued) {
            this(sequenceNumber, enqueued, LogHub.NO_EPOCH);
        }
    }

    /** A partition of one generation. */
    record HubPartition(long generation, String partition) {
        String sequenceId() {
            return id("sequence");
        }

        String enqueuedId() {
            return id("enqueued");
        }

        String epochId() {
            return id("epoch");
        }

        /** The enqueue time of the first event that landed. */
        String firstId() {
            return id("first");
        }

        /** The enqueue time, exclusive, before which the partition is in. */
        String completeId() {
            return id("complete");
        }

        /** When a trigger last delivered from the partition, by the clock of the process that it delivered to. */
        String deliveredId() {
            return id("delivered");
        }

        /** The last of a run of events that landed under the generation before; the run's first ends the id. */
        String landedId() {
            return id("landed") + ":";
        }

        /** The last of a run of events that retention took; the run's first ends the id. */
        String lostId() {
            return id("lost") + ":";
        }

        /** The transaction versions that put this partition at an offset. */
        Map<String, Long> at(CommittedOffset committed) {
            return Map.of(sequenceId(), committed.sequenceNumber(), enqueuedId(), committed.enqueued());
        }

        private String id(String what) {
            return PREFIX + what + ":" + generation + ":" + partition;
        }
    }

    static String createdId(long generation) {
        return PREFIX + "created:" + generation;
    }

    /** Present for a generation that began with a move. */
    static String movedId(long generation) {
        return PREFIX + "moved:" + generation;
    }

    /** Present for a generation whose address is known, which ends the id. */
    private static String addressId(long generation) {
        return PREFIX + "address:" + generation + ":";
    }

    /** Holds the generation of a {@link LogHub}'s topic. Those are counted, for lack of a creation time. */
    static String topicId(String id) {
        return PREFIX + "topic:" + id;
    }

    static String clusterId(String id) {
        return PREFIX + "cluster:" + id;
    }

    /** The generation that an event of this enqueue time belongs to. */
    long generationAt(long enqueued) {
        return generations()
                .filter(generation -> beginOf(generation) <= enqueued)
                .max()
                .orElse(0);
    }

    /** The enqueue time at which a generation begins. */
    long beginOf(long generation) {
        return generation == 0 || snapshot.txnVersion(movedId(generation)).isPresent() ? Long.MIN_VALUE : generation;
    }

    /** The enqueue time at which the next generation begins, if there is one. */
    long endOf(long generation) {
        return generations().filter(created -> created > generation).min().orElse(Long.MAX_VALUE);
    }

    LongStream generations() {
        return LongStream.concat(
                        LongStream.of(0),
                        under(PREFIX + "created:").keySet().stream().mapToLong(Long::parseLong))
                .distinct();
    }

    long generation() {
        return generationAt(Long.MAX_VALUE);
    }

    OptionalLong created() {
        return snapshot.txnVersion(createdId(generation()));
    }

    /** Whether the current generation is of this life of a topic. */
    boolean isOf(LogHub.Topic topic) {
        return snapshot.txnVersion(topicId(topic.id())).equals(OptionalLong.of(generation()));
    }

    /** The last generation that was of this hub. */
    OptionalLong generationOf(long created, Optional<HubAddress> address) {
        return generations()
                .filter(generation -> snapshot.txnVersion(createdId(generation)).equals(OptionalLong.of(created))
                        && admits(generation, address))
                .max();
    }

    /** Where the hub is. The first release did not store this. */
    Optional<HubAddress> address() {
        return address(generation());
    }

    private Optional<HubAddress> address(long generation) {
        return under(addressId(generation)).keySet().stream().findFirst().map(HubAddress::parse);
    }

    /** Whether nothing says that an address is another hub's. */
    boolean admits(Optional<HubAddress> address) {
        return admits(generation(), address);
    }

    private boolean admits(long generation, Optional<HubAddress> address) {
        return address.flatMap(given -> address(generation).map(given::matches)).orElse(true);
    }

    /** The transaction versions that store an address, unless the table has one. */
    Map<String, Long> adopting(Optional<HubAddress> address) {
        return address.filter(given -> address().isEmpty())
                .map(given -> Map.of(addressId(generation()) + given, 1L))
                .orElse(Map.of());
    }

    /** The committed offsets of those of some partitions that have one. */
    Map<String, CommittedOffset> committedOf(long generation, Collection<String> partitions) {
        Map<String, CommittedOffset> found = new TreeMap<>();
        partitions.forEach(partition -> committed(new HubPartition(generation, partition))
                .ifPresent(committed -> found.put(partition, committed)));
        return found;
    }

    Optional<CommittedOffset> committed(HubPartition hubPartition) {
        return Optional.ofNullable(snapshot.txnVersions().get(hubPartition.sequenceId()))
                .map(sequence -> new CommittedOffset(
                        sequence,
                        snapshot.txnVersion(hubPartition.enqueuedId()).orElseThrow(),
                        snapshot.txnVersion(hubPartition.epochId()).orElse(LogHub.NO_EPOCH)));
    }

    /** The sequence number after a partition's committed offset; 0 if it has none. */
    long next(HubPartition hubPartition) {
        return snapshot.txnVersion(hubPartition.sequenceId()).orElse(-1) + 1;
    }

    /** The known partitions of the current generation. */
    List<HubPartition> partitions() {
        long generation = generation();
        return complete().keySet().stream()
                .map(partition -> new HubPartition(generation, partition))
                .toList();
    }

    /** When a trigger last delivered from a partition, or else when the table was created. */
    Optional<Instant> lastDelivery(HubPartition hubPartition) {
        return Optional.ofNullable(snapshot.txnVersions().get(hubPartition.deliveredId()))
                .map(Micros::toInstant)
                .or(() -> Optional.ofNullable(snapshot.metadata()).map(table -> Instant.ofEpochMilli(table.created())));
    }

    /** A time just after the newest event, which the frontier reaches once every partition is read to its end. */
    long fullFrontier() {
        long newest = enqueued().values().stream().max(Long::compare).orElse(Micros.NEVER);
        // Statistics are in milliseconds, so a finer frontier would leave the last file looking unfinished.
        return newest == Micros.NEVER ? newest : newest + 1000;
    }

    /** The offsets after some ranges have been committed. */
    HubOffsets after(List<OffsetRange> ranges) {
        return with(OffsetRange.txnVersions(ranges, this));
    }

    /** By partition of the current generation, the enqueue time at its committed offset. */
    Map<String, Long> enqueued() {
        return under(new HubPartition(generation(), "").enqueuedId());
    }

    /** Whether any event of the current generation was enqueued before a time. */
    boolean hasEventBefore(long time) {
        return Stream.of(under(new HubPartition(generation(), "").firstId()), enqueued())
                .flatMap(times -> times.values().stream())
                .anyMatch(enqueued -> enqueued != Micros.NEVER && enqueued < time);
    }

    /** By partition of the current generation, the enqueue time before which it is in. */
    Map<String, Long> complete() {
        return under(new HubPartition(generation(), "").completeId());
    }

    /** The time before which every partition is in. Until the hub has been asked, nobody knows its partitions. */
    long frontier() {
        long least = created().isPresent()
                ? complete().values().stream().min(Long::compare).orElse(Micros.NEVER)
                : Micros.NEVER;
        return Math.max(least, snapshot.txnVersion(LogKeys.FRONTIER).orElse(Micros.NEVER));
    }

    /** Which events of a partition belong in the table and are not in it under another generation. */
    Predicate<HubEvent> wanted(HubPartition hubPartition) {
        long start = snapshot.txnVersion(START).orElse(Micros.NEVER);
        Map<String, Long> landed = landed(hubPartition);
        return event -> event.enqueuedMicros() >= start
                && (landed.isEmpty()
                        || landed.entrySet().stream()
                                .noneMatch(run -> Long.parseLong(run.getKey()) <= event.sequenceNumber()
                                        && event.sequenceNumber() <= run.getValue()));
    }

    /** The runs of a partition's events that landed under the generation before: the last of each, by its first. */
    Map<String, Long> landed(HubPartition hubPartition) {
        return under(hubPartition.landedId());
    }

    /** The runs of events that were given up, as {@code partition 3: 100 to 199}. */
    List<String> losses() {
        return under(PREFIX + "lost:").entrySet().stream()
                .map(run -> run.getKey().replaceFirst("^\\d+:(.*):(\\d+)$", "partition $1: $2 to ") + run.getValue())
                .toList();
    }

    HubOffsets with(Map<String, Long> changes) {
        Map<String, Long> txnVersions = new HashMap<>(snapshot.txnVersions());
        txnVersions.putAll(changes);
        return new HubOffsets(new Snapshot(snapshot.version(), snapshot.metadata(), snapshot.protocol(), txnVersions));
    }

    private Map<String, Long> under(String prefix) {
        Map<String, Long> found = new TreeMap<>();
        snapshot.txnVersions().forEach((id, value) -> {
            if (id.startsWith(prefix)) {
                found.put(id.substring(prefix.length()), value);
            }
        });
        return found;
    }
}
