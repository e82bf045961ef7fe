package io.silt.internal.admin;

import static java.util.Objects.requireNonNull;

import io.silt.InvalidPipelineException;
import io.silt.SiltException;
import io.silt.internal.delta.protocol.SiltMarks;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.HubStage;
import io.silt.internal.execution.QueryStage;
import io.silt.internal.execution.Stage;
import io.silt.internal.operator.Timeline;
import io.silt.internal.pipeline.RetainSpec;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.source.TablePoint;
import io.silt.internal.pipeline.step.MergeSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.schema.RawTables;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The rebuilding of a table and of those that stream from it. Making one checks it, and writes nothing. */
public final class Refresh {
    /**
     * What the user asks for.
     *
     * @param since keeps the output from before this time
     * @param force whether to go ahead although a source no longer holds all that the tables were made from
     */
    public record Request(String table, @Nullable Instant since, boolean force) {
        public Request(String table) {
            this(table, null, false);
        }
    }

    /** One table's part; {@code since} is null if all of it is replaced. */
    public record Step(String table, @Nullable Instant since) {}

    private final Request request;
    private final List<Stage> tables;
    private final Map<String, Long> since = new HashMap<>();
    private final Map<String, Long> expired = new HashMap<>();

    /** {@code tables} start with the one that was named. */
    public Refresh(Request request, List<Stage> tables) {
        this.request = request;
        this.tables = tables;
        if (tables.get(0) instanceof HubStage) {
            throw new InvalidPipelineException(
                    tables.get(0).name()
                            + " holds the events as they came, and may be their only copy, so it is never rebuilt. Refresh a table that reads it.");
        }
        if (request.since() != null && plan(tables.get(0)).timeline().isEmpty()) {
            throw new InvalidPipelineException(
                    tables.get(0).name()
                            + " cannot be rebuilt in part. --since needs windows that close, or appended rows with a watermark.");
        }
        tables.forEach(stage -> Failures.naming(stage.name(), () -> check((QueryStage) stage)));
    }

    private static QueryPlan plan(Stage stage) {
        return requireNonNull(stage.definition().plan());
    }

    private void check(QueryStage stage) {
        stage.gate().requireRebuildable();
        if (request.since() != null && stage.gate().isOnSpark()) {
            throw new SiltException("It runs on Spark, and comes back only as a whole. Leave out --since.");
        }
        long wanted = request.since() == null ? Micros.NEVER : Micros.of(request.since());
        for (PlannedTable input : stage.definition().streams().values()) {
            Long parent = since.get(input.name());
            if (parent != null) {
                wanted = Math.min(
                        wanted,
                        requireNonNull(requireNonNull(input.writer()).plan())
                                .timeline()
                                .map(line -> line.affected(parent, plan(stage)))
                                .orElse(Micros.NEVER));
            }
        }
        long from =
                stage.repairs().checkRebuild(plan(stage).timeline().isEmpty() ? Micros.NEVER : wanted, request.force());
        since.put(stage.name(), from);
        if (!request.force()) {
            requireRepeatable(stage);
        }
        long gone = Micros.NEVER;
        for (PlannedTable input : stage.definition().streams().values()) {
            long lacks = Optional.ofNullable(expired.get(input.name()))
                    .orElseGet(() ->
                            input.delta().log().update().mark(SiltMarks.EXPIRED).orElse(Micros.NEVER));
            if (lacks != Micros.NEVER && !request.force()) {
                requireCovered(stage, from, input, lacks);
            }
            gone = Math.max(gone, lacks);
        }
        if (from == Micros.NEVER) {
            expired.put(stage.name(), gone);
        }
    }

    private static void requireRepeatable(QueryStage stage) {
        TableSpec spec = stage.definition().spec();
        MergeSpec merge = spec.output().merge();
        boolean keepsChanges = spec.reading().changeFeed()
                && spec.reading().start() == null
                && !plan(stage).retracts()
                && (merge == null || merge.keepsHistory());
        boolean startsAtEnd = spec.from().parts().stream()
                .anyMatch(part -> part instanceof SourceSpec.FromTable from
                        && from.reading().start() == TablePoint.End.LATEST);
        if ((keepsChanges || startsAtEnd)
                && !stage.table().log().latest().files().isEmpty()) {
            throw new SiltException(
                    "It would start from its source's present version, and lose what it made of the earlier ones. Give it a startingVersion, or add --force.");
        }
    }

    /** How far the reader's event time can be ahead of the time that its source expires by; empty if nothing bounds that. */
    private static Optional<Long> lead(QueryStage reader, PlannedTable source) {
        String column = Optional.ofNullable(source.writer())
                .map(writer -> writer.spec().output().table().retain())
                .map(RetainSpec::column)
                .orElse("");
        if (RawTables.isRaw(source.shape().schema())) {
            return Optional.ofNullable(reader.definition().spec().steps().watermark())
                    .map(watermark -> Micros.of(watermark.maxFuture()));
        }
        return plan(reader).watermarks().keySet().stream()
                .flatMap(input -> plan(reader).sourceEventTime(input).stream())
                .filter(time ->
                        time.equalsIgnoreCase(column) || (time.startsWith("window_") && column.startsWith("window_")))
                .findFirst()
                .map(same -> 0L);
    }

    private static void requireCovered(QueryStage stage, long from, PlannedTable source, long expiredBefore) {
        Optional<Long> lead = lead(stage, source);
        Optional<Timeline> timeline = plan(stage).timeline().filter(any -> lead.isPresent());
        long safe = timeline.map(line -> expiredBefore + line.reach() + lead.orElseThrow())
                .orElse(Long.MAX_VALUE);
        boolean holdsOlder = stage.table().log().latest().files().stream()
                .anyMatch(file -> timeline.map(
                                line -> file.timeRange(line.column()).min() < safe)
                        .orElse(true));
        if (from < safe && holdsOlder) {
            throw new SiltException(
                    "Its source %s no longer holds the rows from before %s, so a rebuild would lose that history. %s --force to rebuild without it."
                            .formatted(
                                    source.name(),
                                    Micros.toInstant(expiredBefore),
                                    timeline.isPresent()
                                            ? "Keep it with --since " + Micros.toInstant(safe) + ", or add"
                                            : "Add"));
        }
    }

    public List<Step> steps() {
        return tables.stream()
                .map(stage ->
                        new Step(stage.name(), from(stage) == Micros.NEVER ? null : Micros.toInstant(from(stage))))
                .toList();
    }

    public List<Stage> tables() {
        return tables;
    }

    private long from(Stage stage) {
        return requireNonNull(since.get(stage.name()));
    }

    /** Starts the tables over, for the runs that follow to rebuild. */
    public void start() {
        tables.forEach(stage -> Failures.naming(
                stage.name(), () -> ((QueryStage) stage).repairs().restart(from(stage))));
        tables.get(0).gate().takeFromSpark();
    }
}
