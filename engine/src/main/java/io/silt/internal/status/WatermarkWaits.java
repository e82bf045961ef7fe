package io.silt.internal.status;

import static java.util.Objects.requireNonNull;

import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.StateStore;
import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.pipeline.step.WindowSpec;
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
        AggregationSpec aggregation = table.spec().steps().aggregation();
        if (aggregation == null || table.spec().steps().join() != null) {
            return Optional.of("some rows wait until the watermarks of both its streams have passed them");
        }
        if (aggregation.window() instanceof WindowSpec.Sessions sessions) {
            return Optional.of("a session closes once an event arrives that is %s later than its last"
                    .formatted(StatusText.of(sessions.gap().plus(delay))));
        }
        return plan().stateTables().stream()
                .filter(state -> state.expires() && plan().withholdsRows(Set.of(state.name())))
                .findFirst()
                .flatMap(groups -> openWindows(groups, delay));
    }

    private Optional<String> openWindows(StateTable groups, Duration delay) {
        String rows = new StateStore(session, checkpoint)
                .begin(record.state(), record.watermarkState().watermark())
                .rows(groups);
        return session
                .list(
                        "SELECT count(DISTINCT %1$s), min(%1$s) FROM (%2$s) HAVING count(*) > 0"
                                .formatted(StateTable.EXPIRES, rows),
                        row -> "%s open; %s closes once an event later than %s arrives"
                                .formatted(
                                        StatusText.count(row.getLong(1), "window"),
                                        row.getLong(1) == 1 ? "it" : "the first",
                                        StatusText.time(row.getLong(2) + Micros.of(delay))))
                .stream()
                .findFirst();
    }
}
