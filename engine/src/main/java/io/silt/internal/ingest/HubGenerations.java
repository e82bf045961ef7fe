package io.silt.internal.ingest;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.silt.SiltException;
import io.silt.internal.ingest.EventComparison.Likeness;
import io.silt.internal.ingest.HubMarks.Lane;
import io.silt.internal.ingest.HubMarks.Mark;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubAddress;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.util.Micros;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BinaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a table's event hub from its own later lives, which follow by themselves, and from other hubs, which follow
 * only when the user moves the table.
 */
final class HubGenerations {
    private static final Logger LOG = LoggerFactory.getLogger(HubGenerations.class);

    private final Hub hub;
    private final SourceSpec.FromHub spec;
    private final LandingTable table;
    private final EventComparison comparison;
    private volatile boolean refused;

    HubGenerations(Hub hub, SourceSpec.FromHub spec, LandingTable table, EventComparison comparison) {
        this.hub = hub;
        this.spec = spec;
        this.table = table;
        this.comparison = comparison;
    }

    /** Fails if the table holds a hub at another address. */
    static void requireAt(HubMarks marks, Optional<HubAddress> address) {
        if (!marks.admits(address)) {
            throw anotherHub("The table holds the event hub %s, but the connection leads to %s"
                    .formatted(marks.address().orElseThrow(), address.orElseThrow()));
        }
    }

    private static SiltException anotherHub(String evidence) {
        return new SiltException(
                evidence + ". Nothing from there has landed. Correct the connection, or accept the move "
                        + "with silt move-hub PIPELINE TABLE; add --same-events if that hub holds the same events.");
    }

    /** Brings the generation, its address and its partitions up to date. */
    HubMarks identify() {
        Hub.Description description = hub.describe();
        HubMarks identified = table.note(marks -> {
            requireAt(marks, hub.address());
            return completed(marks, generationChanges(marks, description), description);
        });
        refused = false;
        return identified;
    }

    /** Whether the hub was not the table's when last asked. Behind an alias, a delivery does not show that. */
    boolean wasRefused() {
        return refused;
    }

    private Map<String, Long> completed(HubMarks marks, Map<String, Long> generation, Hub.Description description) {
        Map<String, Long> changes = new HashMap<>(generation);
        HubMarks after = marks.with(changes);
        changes.putAll(after.adopting(hub.address()));
        for (String partition : description.partitions()) {
            Lane lane = new Lane(after.generation(), partition);
            if (after.snapshot().mark(lane.completeId()).isEmpty()) {
                changes.put(lane.completeId(), Micros.NEVER);
            }
        }
        return changes;
    }

    private Map<String, Long> generationChanges(HubMarks marks, Hub.Description description) {
        long created = description.createdMicros();
        OptionalLong known = marks.created();
        if (known.equals(OptionalLong.of(created))) {
            return Map.of();
        }
        // A table stored without an address has nothing else to show that a newer hub is in the same namespace.
        boolean unplaced = hub.address().isPresent() && marks.address().isEmpty();
        if (known.isEmpty() && !marks.hasEventBefore(created)) {
            if (unplaced && foreignMark(marks, description).isPresent()) {
                throw notTheTables(marks, created);
            }
            return Map.of(HubMarks.createdId(0), created);
        }
        if (unplaced || created < known.orElse(created) || created <= marks.generation()) {
            throw notTheTables(marks, created);
        }
        Map<String, Long> changes = createdAnew(marks, description);
        LOG.warn(
                "The event hub '{}' was created anew at {}. It is read from its beginning.",
                spec.name(),
                Micros.toInstant(created));
        return changes;
    }

    /** An alias that has failed over looks like a hub created anew, but its life overlaps the old hub's. */
    private Map<String, Long> createdAnew(HubMarks marks, Hub.Description description) {
        long created = description.createdMicros();
        Map<String, Long> changes = new HashMap<>(Map.of(HubMarks.createdId(created), created));
        // Events of the new hub whose numbers happened to continue the old marks are in the table already.
        Map<String, Long> landedFrom =
                table.firstSince(created, marks.snapshot().version());
        if (!description.partitions().containsAll(landedFrom.keySet())) {
            throw notTheTables(marks, created);
        }
        marks.marksOf(marks.generation(), description.partitions()).forEach((partition, mark) -> {
            long first = landedFrom.getOrDefault(partition, mark.sequenceNumber() + 1);
            if (comparison.at(marks, partition, new Mark(first - 1, created)) == Likeness.SAME) {
                throw notTheTables(marks, created);
            }
            if (first <= mark.sequenceNumber()) {
                Likeness likeness = comparison.at(marks, partition, new Mark(first, created));
                if (likeness != Likeness.SAME && likeness != Likeness.NO_LONGER_IN_HUB) {
                    throw notTheTables(marks, created);
                }
                changes.put(new Lane(created, partition).landedId() + first, mark.sequenceNumber());
            }
        });
        return changes;
    }

    private SiltException notTheTables(HubMarks marks, long created) {
        refused = true;
        return anotherHub("The event hub %s was created at %s, and is not the one that the table holds%s"
                .formatted(
                        title(),
                        Micros.toInstant(created),
                        marks.created().isPresent()
                                ? ", which was created at "
                                        + Micros.toInstant(marks.created().getAsLong())
                                : ""));
    }

    private String title() {
        return hub.address().map(HubAddress::toString).orElse("'" + spec.name() + "'");
    }

    /** Names a marked event that the hub cannot have given, if there is one. */
    private Optional<String> foreignMark(HubMarks marks, Hub.Description description) {
        return marks.marksOf(marks.generation(), marks.enqueued().keySet()).entrySet().stream()
                .filter(mark -> mark.getValue().sequenceNumber() >= 0)
                .filter(mark -> !description.partitions().contains(mark.getKey())
                        || comparison.at(marks, mark.getKey(), mark.getValue()).isForeign())
                .map(mark ->
                        "event %s of partition %s".formatted(mark.getValue().sequenceNumber(), mark.getKey()))
                .findFirst();
    }

    /** Makes this hub the table's. Its new generation voids whatever other processes have planned for the old hub. */
    HubMove move(boolean sameEvents) {
        Hub.Description description = hub.describe();
        long created = description.createdMicros();
        AtomicReference<HubMove> outcome = new AtomicReference<>();
        table.note(marks -> {
            OptionalLong known = marks.generationOf(created, hub.address());
            if (known.equals(OptionalLong.of(marks.generation()))) {
                outcome.set(HubMove.NEEDLESS);
                return completed(marks, Map.of(), description);
            }
            long generation = marks.generation() + 1;
            Optional<Positions> positions = positions(marks, description, known, sameEvents);
            outcome.set(positions.isPresent() ? HubMove.FROM_POSITIONS : HubMove.FROM_BEGINNING);
            Map<String, Long> changes =
                    new HashMap<>(Map.of(HubMarks.createdId(generation), created, HubMarks.movedId(generation), 1L));
            positions.ifPresent(kept -> kept.marks().forEach((partition, mark) -> {
                Lane lane = new Lane(generation, partition);
                changes.putAll(lane.at(mark));
                marks.landed(new Lane(kept.generation(), partition))
                        .forEach((first, last) -> changes.put(lane.landedId() + first, last));
            }));
            return completed(marks, changes, description);
        });
        return requireNonNull(outcome.get());
    }

    /** By partition, the marks to go on from, and the generation that reached them. */
    private record Positions(long generation, Map<String, Mark> marks) {}

    /** Where the hub is to be read from, or nothing for its beginning. */
    private Optional<Positions> positions(
            HubMarks marks, Hub.Description description, OptionalLong earlier, boolean sameEvents) {
        Map<String, Mark> current = marks.marksOf(marks.generation(), description.partitions());
        if (earlier.isPresent()) {
            Map<String, Mark> left = marks.marksOf(earlier.getAsLong(), description.partitions());
            // The hub may have copied what the table has read from its stand-in since.
            confirmed(marks, inReplica(current))
                    .forEach((partition, mark) ->
                            left.merge(partition, mark, BinaryOperator.maxBy(comparingLong(Mark::sequenceNumber))));
            return Optional.of(new Positions(earlier.getAsLong(), left));
        }
        Optional<Positions> replicated = replicated(marks, description);
        if (replicated.isPresent() && !sameEvents) {
            throw new SiltException("The event hub " + title() + " holds events that the table has, which would "
                    + "land twice. Add --same-events to go on after them.");
        }
        if (replicated.isPresent()) {
            return replicated;
        }
        if (!sameEvents) {
            return Optional.empty();
        }
        foreignMark(marks, description).ifPresent(event -> {
            throw new SiltException(("The event hub %s does not have the table's %s, so going on from there would skip "
                            + "events. Move the table without --same-events.")
                    .formatted(title(), event));
        });
        return Optional.of(new Positions(marks.generation(), current));
    }

    /** The positions in the generation of which the hub provably has the most events, if it has any. */
    private Optional<Positions> replicated(HubMarks marks, Hub.Description description) {
        Optional<Positions> best = Optional.empty();
        long most = 0;
        for (long generation : marks.generations().sorted().toArray()) {
            Map<String, Mark> shared = inReplica(marks.marksOf(generation, description.partitions()));
            long events = confirmed(marks, shared).values().stream()
                    .mapToLong(mark -> mark.sequenceNumber() + 1)
                    .sum();
            if (events > most) {
                most = events;
                best = Optional.of(new Positions(generation, shared));
            }
        }
        return best;
    }

    private Map<String, Mark> inReplica(Map<String, Mark> positions) {
        Map<String, Mark> shared = new HashMap<>(positions);
        shared.replaceAll(comparison::inReplica);
        return shared;
    }

    /** The positions at which the hub has the very event that the table has. */
    private Map<String, Mark> confirmed(HubMarks marks, Map<String, Mark> positions) {
        return positions.entrySet().stream()
                .filter(mark -> comparison.at(marks, mark.getKey(), mark.getValue()) == Likeness.SAME)
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
