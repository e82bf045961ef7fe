package io.silt.internal.execution.batch;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.WatermarkState;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.plan.PlanRun;
import io.silt.internal.source.Source;
import io.silt.internal.util.Clocks;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Works out a query's watermark after a batch. The slowest input sets it, and it stands still while any is read only in part. */
record WatermarkTracker(RunningQuery query) {
    WatermarkState advance(BatchRecord previous, BatchInput input, PlanRun run, Source.Context context) {
        WatermarkState before = previous.watermarkState();
        if (input.replayed() != null) {
            return before;
        }
        Map<String, JsonNode> positions = input.positionsAfter(previous);
        Map<String, Map<Integer, Long>> greatest = new TreeMap<>();
        List<Long> candidates = new ArrayList<>();
        long hold = LogKeys.NO_HOLD;
        for (Map.Entry<String, Source> source : query.sources().entrySet()) {
            String name = source.getKey();
            Map<Integer, Long> times = new TreeMap<>(before.greatest().getOrDefault(name, Map.of()));
            run.greatestTimes(name).forEach((member, time) -> times.merge(member, time, Math::max));
            long held = Math.max(source.getValue().hold(times, positions.get(name), context), input.idleUntil());
            hold = Math.min(hold, held);
            WatermarkSpec own = query.plan().watermarks().get(name);
            if (own != null) {
                greatest.put(name, times);
                long time = Math.min(held, times.values().stream().reduce(input.idleUntil(), Math::max));
                long fromRows = Micros.minus(time, Micros.of(own.delay()));
                long fromClock = Micros.minus(input.idleUntil(), Micros.of(own.delay()));
                candidates.add(inherited(name, positions.get(name), fromRows, context.now())
                        .map(given -> Math.max(given, fromClock))
                        .orElse(fromRows));
            }
        }
        Set<String> unsettled = unsettled(before, input);
        long watermark = unsettled.isEmpty() && !candidates.isEmpty()
                ? Math.max(before.watermark(), Collections.min(candidates))
                : before.watermark();
        // A group's times, such as the end of its window, are not bound by when its rows came.
        boolean keepsRows = query.plan().keepsRows();
        return new WatermarkState(
                watermark,
                greatest,
                unsettled,
                keepsRows ? latestArrival(before, input) : LogKeys.NO_ARRIVAL,
                keepsRows ? hold : LogKeys.NO_HOLD,
                input.rows() == 0 ? before.drainedSince() : null,
                before.setBackTo());
    }

    /** The watermark that an input takes from the table that it reads, in place of the one from its rows. */
    private Optional<Long> inherited(String input, @Nullable JsonNode position, long fromRows, Instant now) {
        long maxFuture =
                Micros.of(requireNonNull(query.plan().watermarks().get(input)).maxFuture());
        return query.plan()
                .inheritance(input)
                .flatMap(inheritance -> Optional.ofNullable(position)
                        .flatMap(requireNonNull(query.sources().get(input))::writerWatermark)
                        // One that has followed a wrong clock is passed over.
                        .filter(writer -> !Clocks.isInFuture(Micros.toInstant(writer.micros() - maxFuture), now))
                        .map(writer -> Math.min(
                                inheritance.applyAsLong(writer.micros()),
                                writer.isRead() ? Long.MAX_VALUE : fromRows)));
    }

    /** The furthest that the unread rows which this process knows of could take the watermark. */
    long reachable(BatchRecord record) {
        return query.plan().watermarks().entrySet().stream()
                .filter(input -> query.plan().inheritance(input.getKey()).isEmpty())
                .mapToLong(input -> Micros.minus(
                        greatestTime(record, input.getKey()),
                        Micros.of(input.getValue().delay())))
                .min()
                .orElse(Long.MAX_VALUE);
    }

    private long greatestTime(BatchRecord record, String input) {
        JsonNode position = record.positions().get(input);
        long unread = query.plan()
                .sourceEventTime(input)
                .map(column -> position == null
                        ? null
                        : requireNonNull(query.sources().get(input)).greatestUnread(position, column))
                .orElse(Long.MAX_VALUE);
        return record.watermarkState().greatest().getOrDefault(input, Map.of()).values().stream()
                .reduce(unread, Math::max);
    }

    private static Set<String> unsettled(WatermarkState before, BatchInput input) {
        Set<String> unsettled = new TreeSet<>(before.unsettled());
        input.batches().forEach((name, batch) -> {
            if (batch.settled()) {
                unsettled.remove(name);
            } else {
                unsettled.add(name);
            }
        });
        return unsettled;
    }

    private static long latestArrival(WatermarkState before, BatchInput input) {
        return input.batches().values().stream()
                .filter(batch -> batch.count() > 0)
                .mapToLong(Source.Batch::arrival)
                .reduce(before.arrival(), Math::max);
    }
}
