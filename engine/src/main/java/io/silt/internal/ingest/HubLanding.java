package io.silt.internal.ingest;

import io.silt.SiltException;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.ingest.HubMarks.Lane;
import io.silt.internal.ingest.HubMarks.Mark;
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
public final class HubLanding implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HubLanding.class);

    // A hub answers 50 such questions a second, to all instances together.
    private static final Duration SURVEY_PAUSE = Duration.ofSeconds(1);
    private static final Duration SURVEY_SLACK = Duration.ofSeconds(2);
    private static final Duration SURVEY_PAUSE_AFTER_FAILURE = Duration.ofMinutes(1);

    // Half of the host's timeout, past which it kills the worker with all its other invocations.
    private static final Duration REPAIR_BUDGET = Duration.ofMinutes(5);

    private record Connection(Hub hub, HubGenerations generations, HubSurvey survey, HubFetcher fetcher) {}

    private final SourceSpec.FromHub spec;
    private final LandingTable table;
    private final @Nullable Connection connection;
    private final Clock clock;
    private final AtomicReference<Instant> nextSurvey = new AtomicReference<>(Instant.MIN);

    /** Without a {@code hub} to ask, only unbroken deliveries land, and partitions are not kept in step. */
    public HubLanding(
            SourceSpec.FromHub spec,
            DeltaTable table,
            TableOptions options,
            @Nullable Hub hub,
            @Nullable Location capture,
            Database database,
            Clock clock) {
        this.spec = spec;
        this.table = new LandingTable(table, options, spec, hub != null, database, clock);
        if (hub == null) {
            this.connection = null;
        } else {
            HubGenerations generations =
                    new HubGenerations(hub, spec, this.table, new EventComparison(hub, table, database));
            this.connection = new Connection(
                    hub,
                    generations,
                    new HubSurvey(hub, spec, this.table, generations, clock),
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
            connection.survey().identify();
        }
        Instant deadline = clock.instant().plus(REPAIR_BUDGET);
        List<HubEvent> rest = delivered;
        long written = 0;
        while (!rest.isEmpty()) {
            HubEvent first = rest.get(0);
            HubMarks marks = table.knownMarks();
            // The commit checks the marks again, so those in memory will do to continue from.
            if ((written == 0 && !continues(marks, partition, first))
                    || !marks.admits(origin)
                    || !marks.adopting(origin).isEmpty()) {
                marks = admitting(origin, partition, first);
            }
            Lane lane = new Lane(marks.generationAt(first.enqueuedMicros()), partition);
            Optional<Mark> mark = marks.mark(lane);
            if (mark.isPresent() && first.sequenceNumber() <= mark.get().sequenceNumber()) {
                rest = withoutLanded(rest, marks, lane, mark.get());
            } else if (follows(first, mark, marks)) {
                long begin = marks.beginOf(lane.generation());
                long end = marks.endOf(lane.generation());
                List<HubEvent> run = rest.stream()
                        .limit(HubFetcher.unbrokenLength(first.sequenceNumber(), rest))
                        .takeWhile(event -> event.enqueuedMicros() >= begin && event.enqueuedMicros() < end)
                        .toList();
                written += table.commit(List.of(Advance.over(marks, lane, run)));
            } else if (clock.instant().isAfter(deadline)) {
                throw new SiltException(
                        "The events before %s of partition %s are still being fetched. Later deliveries and ticks go on with them."
                                .formatted(first.sequenceNumber(), partition));
            } else {
                written += repairGap(lane, first, mark);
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

    /** The marks as they are now, if a delivery from {@code origin} may land on them. */
    private HubMarks admitting(Optional<HubAddress> origin, String partition, HubEvent first) {
        HubMarks marks = started(origin);
        if (!marks.adopting(origin).isEmpty()) {
            if (connection != null && address().isPresent()) {
                marks = connection.survey().identify();
            } else if (continues(marks, partition, first)) {
                marks = table.note(now -> now.adopting(origin));
            }
        }
        HubGenerations.requireAt(marks, origin);
        return marks;
    }

    private static boolean continues(HubMarks marks, String partition, HubEvent event) {
        return marks.mark(new Lane(marks.generationAt(event.enqueuedMicros()), partition))
                .filter(mark -> mark.sequenceNumber() + 1 == event.sequenceNumber())
                .isPresent();
    }

    /** Drops the leading events that the mark covers. One that is newer than the mark cannot be a repeat. */
    private List<HubEvent> withoutLanded(List<HubEvent> events, HubMarks marks, Lane lane, Mark mark) {
        int landed = (int) events.stream()
                .takeWhile(event ->
                        event.sequenceNumber() <= mark.sequenceNumber() && event.enqueuedMicros() <= mark.enqueued())
                .count();
        if (landed == 0) {
            HubEvent event = events.get(0);
            String puzzle = "Event %s of partition %s is newer than event %s, which has landed"
                    .formatted(event.sequenceNumber(), lane.partition(), mark.sequenceNumber());
            if (connected(puzzle + ", as if the hub had been created anew")
                            .survey()
                            .identify()
                            .generation()
                    == marks.generation()) {
                throw new SiltException(puzzle + ", yet the hub '" + spec.name()
                        + "' is the same as before. Check that the trigger and the pipeline name the same hub.");
            }
        }
        return events.subList(landed, events.size());
    }

    private boolean follows(HubEvent event, Optional<Mark> mark, HubMarks marks) {
        long start = marks.snapshot().mark(HubMarks.START).orElse(Micros.NEVER);
        return event.sequenceNumber()
                        == mark.map(known -> known.sequenceNumber() + 1).orElse(0L)
                || event.enqueuedMicros() < start;
    }

    private long repairGap(Lane lane, HubEvent after, Optional<Mark> mark) {
        long through = after.sequenceNumber() - 1;
        Connection hub = connected("Events %s to %s of partition %s were not delivered"
                .formatted(mark.map(known -> known.sequenceNumber() + 1).orElse(0L), through, lane.partition()));
        HubMarks marks = hub.survey().identify();
        if (marks.generationAt(after.enqueuedMicros()) != lane.generation()
                || !marks.mark(lane).equals(mark)) {
            return 0;
        }
        Advance advance = lane.generation() == marks.generation()
                ? hub.fetcher().next(marks, lane, through, 1)
                : hub.fetcher().lost(marks, lane, new Mark(through, after.enqueuedMicros()), 1);
        hub.survey().requireUnchanged(marks);
        return table.commit(List.of(advance));
    }

    /**
     * Fixes the address and the starting position, the first time. "Latest" becomes the present time, whether a delivery
     * or a pull comes first, so that it also holds for later partitions.
     */
    private HubMarks started(Optional<HubAddress> address) {
        HubMarks marks = table.marks();
        // A log's start is a set of offsets, which the survey fixes.
        if (marks.snapshot().exists() || (connection != null && connection.hub() instanceof LogHub)) {
            return marks;
        }
        Map<String, Long> first = new HashMap<>(marks.adopting(address));
        if (spec.startingPosition() != StartingPosition.End.EARLIEST) {
            Instant start = spec.startingPosition() instanceof StartingPosition.At at ? at.time() : clock.instant();
            first.put(HubMarks.START, Micros.of(start.truncatedTo(ChronoUnit.MILLIS)));
        }
        return first.isEmpty() ? marks : table.note(now -> now.snapshot().exists() ? Map.of() : first);
    }

    /** Makes the hub that the connection leads to the table's. */
    public HubMove move(boolean sameEvents) {
        Connection hub = connected("Silt cannot move the table to " + spec.title());
        return exists() ? hub.generations().move(sameEvents) : HubMove.NEEDLESS;
    }

    /** After a delivery: keeps quiet partitions from holding the others back. A failure only delays that. */
    public void releaseQuietPartitions() {
        Instant now = clock.instant();
        Instant due = nextSurvey.get();
        if (connection == null
                || now.isBefore(due)
                || !nextSurvey.compareAndSet(due, now.plus(SURVEY_PAUSE_AFTER_FAILURE))) {
            return;
        }
        try {
            HubMarks marks = table.knownMarks();
            connection
                    .survey()
                    .releaseCaughtUp(
                            marks.created().isPresent()
                                    ? marks
                                    : connection.survey().identify(),
                            SURVEY_SLACK);
            nextSurvey.set(now.plus(SURVEY_PAUSE));
        } catch (SiltException e) {
            LOG.warn("Tables with a watermark wait until the hub says where its partitions end: {}", e.getMessage());
        }
    }

    /** Asks where the partitions end now, to pull up to there. */
    public HubPull startPull() {
        Connection hub = connected("Silt cannot read from " + spec.title());
        started(address());
        return new HubPull(table, hub.survey(), hub.fetcher(), this::releaseQuietPartitions);
    }

    /** Whether the hub confirms that nothing is unread. Fails if it cannot be asked: an outage is not silence. */
    public boolean isDrained() {
        if (connection == null) {
            return false;
        }
        started(address());
        HubMarks marks = connection.survey().identify();
        return marks.complete().keySet().stream()
                .allMatch(partition -> connection.survey().isCaughtUp(marks, new Lane(marks.generation(), partition)));
    }

    /** When the next unread event was enqueued, in the partition that is furthest behind. */
    public Optional<Backlog> oldestUnread() {
        return connected("Silt cannot tell how far behind " + spec.title() + " it is")
                .survey()
                .oldestUnread(table.marks());
    }

    /** Whether the table exists. Fails if it holds something else. */
    public boolean exists() {
        return table.marks().snapshot().exists();
    }

    /** The runs of events that were given up under {@code failOnDataLoss: false}. */
    public List<String> losses() {
        return table.marks().losses();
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
