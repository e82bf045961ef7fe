package io.silt.internal.ingest;

import io.silt.internal.ingest.HubMarks.Lane;
import io.silt.internal.ingest.HubMarks.Mark;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.util.Micros;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One step of a partition's mark, with the events that it passes. It applies only while the mark is still
 * {@code from}, and the hub still in the generation that it was planned in.
 *
 * @param lostFrom the first event of the step if retention took them all, or the first that a truncation took; else -1
 */
record Advance(Lane lane, long plannedIn, Optional<Mark> from, Mark to, List<HubEvent> events, long lostFrom) {
    /** A step over events that follow the mark with nothing left out. */
    static Advance over(HubMarks marks, Lane lane, List<HubEvent> events) {
        Optional<Mark> from = marks.mark(lane);
        long enqueued =
                events.stream().mapToLong(HubEvent::enqueuedMicros).max().orElseThrow();
        Mark to = new Mark(
                events.get(events.size() - 1).sequenceNumber(),
                Math.max(enqueued, from.map(Mark::enqueued).orElse(enqueued)));
        return new Advance(
                lane,
                marks.generation(),
                from,
                to,
                events.stream().filter(marks.wanted(lane)).toList(),
                -1);
    }

    /** A step over numbers that have no wanted event. */
    static Advance skipping(HubMarks marks, Lane lane, Mark to, long lostFrom) {
        return new Advance(lane, marks.generation(), marks.mark(lane), to, List.of(), lostFrom);
    }

    /** Whether the mark goes back, because the partition's log was truncated. */
    boolean rewinds() {
        return from.filter(mark -> mark.sequenceNumber() > to.sequenceNumber()).isPresent();
    }

    boolean appliesTo(HubMarks marks) {
        return marks.generation() == plannedIn && marks.mark(lane).equals(from);
    }

    Map<String, Long> marks(HubMarks before) {
        Map<String, Long> marks = new HashMap<>();
        marks.put(lane.sequenceId(), to.sequenceNumber());
        marks.put(lane.enqueuedId(), to.enqueued());
        if (to.epoch() != from.map(Mark::epoch).orElse(LogHub.NO_EPOCH)) {
            marks.put(lane.epochId(), to.epoch());
        }
        // From the events alone: after a skip, the time in the mark is only an upper bound.
        long complete = before.snapshot().mark(lane.completeId()).orElse(Micros.NEVER);
        marks.put(
                lane.completeId(),
                events.stream().mapToLong(HubEvent::enqueuedMicros).reduce(complete, Math::max));
        if (!events.isEmpty() && before.snapshot().mark(lane.firstId()).isEmpty()) {
            marks.put(lane.firstId(), events.get(0).enqueuedMicros());
        }
        if (lostFrom >= 0) {
            marks.put(lane.lostId() + lostFrom, (rewinds() ? from.orElseThrow() : to).sequenceNumber());
        }
        return marks;
    }
}
