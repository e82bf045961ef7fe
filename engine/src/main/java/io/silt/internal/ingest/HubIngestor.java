package io.silt.internal.ingest;

import io.silt.SiltException;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.ingest.HubOffsets.CommittedOffset;
import io.silt.internal.ingest.HubOffsets.HubPartition;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubAddress;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.pipeline.TableOptions;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.source.StartingPosition;
import io.silt.internal.sql.Database;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Micros;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lands one hub in one table. Events may be delivered twice, late, by several processes or not at all; each is written
 * once. Thread-safe.
 */
public final class HubIngestor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HubIngestor.class);

    // A hub answers 50 such questions a second, to all instances together.
    private static final Duration DISCOVERY_PAUSE = Duration.ofSeconds(1);
    private static final Duration DISCOVERY_SLACK = Duration.ofSeconds(2);
    private static final Duration DISCOVERY_PAUSE_AFTER_FAILURE = Duration.ofMinutes(1);

    // Half of the host's timeout, past which it kills the worker with all its other invocations.
    private static final Duration REPAIR_BUDGET = Duration.ofMinutes(5);

    private record Connection(Hub hub, HubGenerations generations, HubDiscovery discovery, HubFetcher fetcher) {}

    private final SourceSpec.FromHub spec;
    private final BronzeWriter table;
    private final @Nullable Connection connection;
    private final Clock clock;
    private final AtomicReference<Instant> nextDiscovery = new AtomicReference<>(Instant.MIN);

    /** Without a {@code hub} to ask, only unbroken deliveries land, and partitions are not kept in step. */
    public HubIngestor(
            SourceSpec.FromHub spec,
            DeltaTable table,
            TableOptions options,
            @Nullable Hub hub,
            @Nullable Location capture,
            Database database,
            Clock clock) {
        this.spec = spec;
        this.table = new BronzeWriter(table, options, spec, hub != null, database, clock);
        if (hub == null) {
            this.connection = null;
        } else {
            HubGenerations generations =
                    new HubGenerations(hub, spec, this.table, new EventComparison(hub, table, database));
            this.connection = new Connection(
                    hub,
                    generations,
                    new HubDiscovery(hub, spec, this.table, generations, clock),
                    new HubFetcher(hub, spec, capture, clock));
        }
        this.clock = clock;
    }

    /**
     * Lands events of one partition, and any that were skipped before them. Returns only once all are committed.
     *
     * @param namespace where the events come from, if the host says so
     * @return how many events this call wrote
     */
    public long ingest(@Nullable String namespace, String partition, List<HubEvent> delivered) {
        Optional<HubAddress> origin = origin(namespace);
        if (connection != null && connection.generations().wasRefused()) {
            connection.discovery().identify();
        }
        Instant deadline = clock.instant().plus(REPAIR_BUDGET);
        List<HubEvent> rest = delivered;
        long written = 0;
        while (!rest.isEmpty()) {
            HubEvent first = rest.get(0);
            HubOffsets offsets = table.knownOffsets();
            // The commit checks the offsets again, so those in memory will do to continue from.
            if ((written == 0 && !continues(offsets, partition, first))
                    || !offsets.admits(origin)
                    || !offsets.adopting(origin).isEmpty()) {
                offsets = admit(origin, partition, first);
            }
            HubPartition hubPartition = new HubPartition(offsets.generationAt(first.enqueuedMicros()), partition);
            Optional<CommittedOffset> committed = offsets.committed(hubPartition);
            if (committed.isPresent()
                    && first.sequenceNumber() <= committed.get().sequenceNumber()) {
                rest = withoutLanded(rest, offsets, hubPartition, committed.get());
            } else if (follows(first, committed, offsets)) {
                long begin = offsets.beginOf(hubPartition.generation());
                long end = offsets.endOf(hubPartition.generation());
                List<HubEvent> run = rest.stream()
                        .limit(HubFetcher.unbrokenLength(first.sequenceNumber(), rest))
                        .takeWhile(event -> event.enqueuedMicros() >= begin && event.enqueuedMicros() < end)
                        .toList();
                written += table.commit(List.of(OffsetRange.over(offsets, hubPartition, run)));
            } else if (clock.instant().isAfter(deadline)) {
                throw new SiltException(
                        "The events before %s of partition %s are still being fetched. Later deliveries and pulls go on with them."
                                .formatted(first.sequenceNumber(), partition));
            } else {
                written += repairGap(hubPartition, first, committed);
            }
        }
        return written;
    }

    private Optional<HubAddress> address() {
        return connection == null ? Optional.empty() : connection.hub().address();
    }

    /** The hub that a delivery is from. Gaps are filled through the connection, so the two must agree. */
    private Optional<HubAddress> origin(@Nullable String namespace) {
        Optional<HubAddress> trigger = Optional.ofNullable(namespace).map(HubAddress::parse);
        Optional<HubAddress> own = address();
        if (trigger.isPresent() && own.isPresent() && !own.get().matches(trigger.get())) {
            throw new SiltException(
                    "The trigger delivers from %s, but the table's connection leads to %s. Give both the same namespace, by the same name."
                            .formatted(trigger.get(), own.get()));
        }
        return own.or(() -> trigger);
    }

    /** Records {@code origin} if the table has no address yet, and fails if it has another. Returns the offsets. */
    private HubOffsets admit(Optional<HubAddress> origin, String partition, HubEvent first) {
        HubOffsets offsets = ensureStarted(origin);
        if (!offsets.adopting(origin).isEmpty()) {
            if (connection != null && address().isPresent()) {
                offsets = connection.discovery().identify();
            } else if (continues(offsets, partition, first)) {
                offsets = table.commitVersions(now -> now.adopting(origin));
            }
        }
        HubGenerations.requireAt(offsets, origin);
        return offsets;
    }

    private static boolean continues(HubOffsets offsets, String partition, HubEvent event) {
        return offsets.committed(new HubPartition(offsets.generationAt(event.enqueuedMicros()), partition))
                .filter(committed -> committed.sequenceNumber() + 1 == event.sequenceNumber())
                .isPresent();
    }

    /** Drops the leading events up to the committed offset. One that was enqueued later cannot be a repeat. */
    private List<HubEvent> withoutLanded(
            List<HubEvent> events, HubOffsets offsets, HubPartition hubPartition, CommittedOffset committed) {
        int landed = (int) events.stream()
                .takeWhile(event -> event.sequenceNumber() <= committed.sequenceNumber()
                        && event.enqueuedMicros() <= committed.enqueued())
                .count();
        if (landed == 0) {
            HubEvent event = events.get(0);
            String puzzle = "Event %s of partition %s is newer than event %s, which has landed"
                    .formatted(event.sequenceNumber(), hubPartition.partition(), committed.sequenceNumber());
            if (connected(puzzle + ", as if the hub had been created anew")
                            .discovery()
                            .identify()
                            .generation()
                    == offsets.generation()) {
                throw new SiltException(puzzle + ", yet the hub '" + spec.name()
                        + "' is the same as before. Check that the trigger and the pipeline name the same hub.");
            }
        }
        return events.subList(landed, events.size());
    }

    private boolean follows(HubEvent event, Optional<CommittedOffset> committed, HubOffsets offsets) {
        long start = offsets.snapshot().txnVersion(HubOffsets.START).orElse(Micros.NEVER);
        return event.sequenceNumber()
                        == committed.map(known -> known.sequenceNumber() + 1).orElse(0L)
                || event.enqueuedMicros() < start;
    }

    private long repairGap(HubPartition hubPartition, HubEvent after, Optional<CommittedOffset> committed) {
        long through = after.sequenceNumber() - 1;
        Connection hub = connected("Events %s to %s of partition %s were not delivered"
                .formatted(
                        committed.map(known -> known.sequenceNumber() + 1).orElse(0L),
                        through,
                        hubPartition.partition()));
        HubOffsets offsets = hub.discovery().identify();
        if (offsets.generationAt(after.enqueuedMicros()) != hubPartition.generation()
                || !offsets.committed(hubPartition).equals(committed)) {
            return 0;
        }
        OffsetRange range = hubPartition.generation() == offsets.generation()
                ? hub.fetcher().next(offsets, hubPartition, through, 1)
                : hub.fetcher().lost(offsets, hubPartition, new CommittedOffset(through, after.enqueuedMicros()), 1);
        hub.discovery().requireUnchanged(offsets);
        return table.commit(List.of(range));
    }

    /**
     * Fixes the address and the starting position, the first time. "Latest" becomes the present time, whether a delivery
     * or a pull comes first, so that it also holds for later partitions.
     */
    private HubOffsets ensureStarted(Optional<HubAddress> address) {
        HubOffsets offsets = table.offsets();
        // A log's start is a set of offsets, which discovery fixes.
        if (offsets.snapshot().exists() || (connection != null && connection.hub() instanceof LogHub)) {
            return offsets;
        }
        Map<String, Long> first = new HashMap<>(offsets.adopting(address));
        if (spec.startingPosition() != StartingPosition.End.EARLIEST) {
            Instant start = spec.startingPosition() instanceof StartingPosition.At at ? at.time() : clock.instant();
            first.put(HubOffsets.START, Micros.of(start.truncatedTo(ChronoUnit.MILLIS)));
        }
        return first.isEmpty()
                ? offsets
                : table.commitVersions(now -> now.snapshot().exists() ? Map.of() : first);
    }

    /** Makes the hub that the connection leads to the table's. */
    public HubMove move(boolean sameEvents) {
        Connection hub = connected("Silt cannot move the table to " + spec.title());
        return exists() ? hub.generations().move(sameEvents) : HubMove.NEEDLESS;
    }

    /** After a delivery: keeps quiet partitions from holding the others back. A failure only delays that. */
    public void releaseQuietPartitions() {
        Instant now = clock.instant();
        Instant due = nextDiscovery.get();
        if (connection == null
                || now.isBefore(due)
                || !nextDiscovery.compareAndSet(due, now.plus(DISCOVERY_PAUSE_AFTER_FAILURE))) {
            return;
        }
        try {
            HubOffsets offsets = table.knownOffsets();
            connection
                    .discovery()
                    .releaseCaughtUp(
                            offsets.created().isPresent()
                                    ? offsets
                                    : connection.discovery().identify(),
                            DISCOVERY_SLACK);
            nextDiscovery.set(now.plus(DISCOVERY_PAUSE));
        } catch (SiltException e) {
            LOG.warn("Tables with a watermark wait until the hub says where its partitions end: {}", e.getMessage());
        }
    }

    /** Asks where the partitions end now, to pull up to there. */
    public HubPull startPull() {
        Connection hub = connected("Silt cannot read from " + spec.title());
        ensureStarted(address());
        return new HubPull(table, hub.discovery(), hub.fetcher(), this::releaseQuietPartitions);
    }

    /**
     * Whether the hub confirms that nothing is unread. A hub or a partition that the table has not recorded yet counts
     * as unread, until a pull or a delivery records it. Fails if the hub cannot be asked: an outage is not silence.
     */
    public boolean isDrained() {
        return connection != null && connection.discovery().isDrained(table.offsets());
    }

    /** When the next unread event was enqueued, in the partition that is furthest behind. */
    public Optional<Backlog> oldestUnread() {
        return connected("Silt cannot tell how far behind " + spec.title() + " it is")
                .discovery()
                .oldestUnread(table.offsets());
    }

    /** Whether the table exists. Fails if it holds something else. */
    public boolean exists() {
        return table.offsets().snapshot().exists();
    }

    /** The runs of events that were given up under {@code failOnDataLoss: false}. */
    public List<String> losses() {
        return table.offsets().losses();
    }

    private Connection connected(String need) {
        if (connection == null) {
            // Only an event hub can be left without a connection.
            String setting = ((SourceSpec.FromEventHubs) spec).connection();
            throw new SiltException(
                    "%1$s. Set %2$s to a connection string, or %2$s__fullyQualifiedNamespace to use an identity, so that Silt can ask the hub."
                            .formatted(need, setting));
        }
        return connection;
    }

    @Override
    public void close() {
        if (connection != null) {
            connection.hub().close();
        }
    }
}
