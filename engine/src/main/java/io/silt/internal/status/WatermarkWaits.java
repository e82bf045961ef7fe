package io.silt.internal.status;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.StateStore;
import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.Waiting;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Says what a query's watermark waits for after a batch, and what waits for the watermark. */
record WatermarkWaits(PlannedTable.Writer table, BatchRecord record, Location checkpoint, Session session) {
    private QueryPlan plan() {
        return requireNonNull(table.plan());
    }

    /** The source of a union that keeps the watermark well behind the others. */
    Optional<String> holdingSource() {
        WatermarkSpec spec = plan().watermarks().get(QueryPlan.FROM);
        List<SourceSpec> sources = table.spec().from().parts();
        if (spec == null || sources.size() < 2 || !record.watermarkState().settled()) {
            return Optional.empty();
        }
        Map<Integer, Long> greatest = record.watermarkState().greatest().getOrDefault(QueryPlan.FROM, Map.of());
        long watermark = record.watermarkState().watermark();
        // The record's hold is for the tables that follow, and a query that aggregates has none.
        long reached = watermark == Micros.NEVER ? watermark : watermark + Micros.of(spec.delay());
        if (greatest.values().stream().noneMatch(time -> time - Micros.of(Diagnosis.NOTICEABLE) > reached)) {
            return Optional.empty();
        }
        return IntStream.range(0, sources.size())
                .boxed()
                .filter(source -> greatest.getOrDefault(source, Micros.NEVER) <= reached)
                // One that is further back than the watermark has been released.
                .max(Comparator.comparing(source -> greatest.getOrDefault(source, Micros.NEVER)))
                .map(source -> "source %s (%s) holds the watermark %s%s"
                        .formatted(
                                source + 1,
                                StatusText.of(sources.get(source)),
                                watermark == Micros.NEVER ? "back with no events" : "at " + StatusText.time(watermark),
                                spec.idle() == null ? "; set watermark.idle if it has ended" : ""));
    }

    /** The output that is computed but waits for the watermark. */
    Optional<String> withheldOutput() {
        if (!plan().withholdsRows(record.state().keySet())) {
            return Optional.empty();
        }
        if (!record.watermarkState().settled()) {
            return Optional.of("its watermark waits for the rest of an input that is read only in part");
        }
        Duration delay = plan().watermarks().values().stream()
                .map(WatermarkSpec::delay)
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
        StateStore.Batch state = new StateStore(session, checkpoint)
                .begin(record.state(), record.watermarkState().watermark());
        String waits = plan().waiting().stream()
                .flatMap(waiting -> describe(waiting, state, delay).stream())
                .collect(joining(". Also "));
        return Optional.of(waits.isEmpty() ? "some rows wait until the watermark has passed them" : waits);
    }

    private Optional<String> describe(Waiting waiting, StateStore.Batch state, Duration delay) {
        String deadlines = waiting.deadlines()
                .apply(state.rows(waiting.table()), record.watermarkState().watermark());
        return session
                .list(
                        "SELECT count(*), min(%s) FROM (%s) HAVING count(*) > 0"
                                .formatted(StateTable.EXPIRES, deadlines),
                        row -> phrase(waiting.kind(), row.getLong(1)) + " once " + cause(row.getLong(2), delay))
                .stream()
                .findFirst();
    }

    private static String phrase(Waiting.Kind kind, long count) {
        String first = count == 1 ? "; it " : "; the first ";
        return switch (kind) {
            case WINDOW -> StatusText.count(count, "window") + " open" + first + "closes";
            case SESSION -> StatusText.count(count, "session") + " open" + first + "closes";
            case ORDERED_ROW -> StatusText.count(count, "row") + " held to be put in order" + first + "goes on";
            case UNMATCHED_ROW -> StatusText.count(count, "row") + " held for a join" + first + "is decided";
            case ASOF_ROW -> StatusText.count(count, "row") + " held for an ASOF join" + first + "is joined";
            case TIMER -> StatusText.count(count, "key") + " with a timer" + first + "fires";
        };
    }

    private String cause(long deadline, Duration delay) {
        Set<String> inputs = plan().watermarks().keySet();
        if (inputs.stream().allMatch(input -> plan().inheritance(input).isPresent())) {
            return "the watermark, which it inherits from its source, reaches " + StatusText.time(deadline);
        }
        return "an event later than " + StatusText.time(deadline + Micros.of(delay)) + " arrives"
                + (inputs.size() > 1 ? " on each of its streams" : "");
    }
}
