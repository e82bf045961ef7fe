package io.silt.internal.plan;

import static io.silt.internal.sql.Sql.commas;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.Transform;
import io.silt.internal.operator.BatchMetrics;
import io.silt.internal.operator.Binder;
import io.silt.internal.operator.EventTime;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.Quarantine;
import io.silt.internal.operator.StatelessOperator;
import io.silt.internal.operator.StreamSchema;
import io.silt.internal.operator.parse.ParseOperator;
import io.silt.internal.operator.parse.RecordFilter;
import io.silt.internal.operator.parse.RescuedFields;
import io.silt.internal.operator.stateless.ExpectOperator;
import io.silt.internal.operator.stateless.SqlOperator;
import io.silt.internal.operator.stateless.TransformOperator;
import io.silt.internal.pipeline.Origin;
import io.silt.internal.pipeline.OutputSpec;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.ParseSpec;
import io.silt.internal.pipeline.step.Steps;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.RawTables;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Syntax;
import io.silt.internal.util.Durations;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One input of a query, from its source to its event time: the steps that need no state. */
public final class InputPlan {
    /** What one batch of the input has become. */
    public record Result(String rows, Map<Integer, Long> greatestTimes, OperatorContext context) {}

    private static final Set<String> CLOCKS = Set.of(
            "now",
            "current_timestamp",
            "get_current_timestamp",
            "transaction_timestamp",
            "localtimestamp",
            "current_localtimestamp",
            "current_date",
            "today");

    private final StreamSchema source;
    private final boolean keepsSource;
    private final List<StatelessOperator> steps = new ArrayList<>();
    private final @Nullable EventTime eventTime;
    private final Schema schema;
    private final Set<String> clockColumns = new HashSet<>();

    InputPlan(StreamSchema source, Steps spec, Origin origin, String watermarkKey, Binder binder) {
        this.source = source;
        this.keepsSource = mayMentionSource(spec);
        ParseSpec parse = spec.parse();
        String sql = spec.sql();
        Transform transform = spec.transform();
        clockColumns.addAll(parse == null ? source.clockColumns() : Set.of());
        if (parse != null) {
            String where = parse.where();
            RecordFilter filter =
                    where == null ? null : origin.check("parse.where", () -> new RecordFilter(where, noRows(), binder));
            steps.add(origin.check("parse", () -> new ParseOperator(parse, source.schema(), keepsSource, filter)));
        }
        if (sql != null) {
            SqlOperator step = origin.check("sql", () -> new SqlOperator(sql, current(), noRows(), binder));
            List<String> clocks = step.schema().names().stream()
                    .filter(column -> isClock(step, column))
                    .toList();
            clockColumns.clear();
            clocks.forEach(column -> clockColumns.add(column.toLowerCase(Locale.ROOT)));
            steps.add(step);
        }
        if (transform != null) {
            TransformOperator step = origin.check("transform", () -> new TransformOperator(transform, current()));
            clockColumns.removeIf(step::computes);
            steps.add(step);
        }
        if (!spec.expectations().isEmpty()) {
            steps.add(new ExpectOperator(spec.expectations(), current(), noRows(), binder, origin));
        }
        this.schema = current();
        WatermarkSpec watermark = spec.watermark();
        this.eventTime = watermark == null ? null : origin.check(watermarkKey + ".column", () -> eventTime(watermark));
    }

    private EventTime eventTime(WatermarkSpec watermark) {
        if (clockColumns.contains(watermark.column().toLowerCase(Locale.ROOT))) {
            throw new IllegalArgumentException("'" + watermark.column()
                    + "' is the time of processing, so a restart, a backlog or a refresh would move rows"
                    + " into other windows. Use a time from the events, or _source.enqueuedTime");
        }
        return new EventTime(watermark, current());
    }

    /** Whether a column is made of nothing but the clock. */
    private boolean isClock(SqlOperator step, String column) {
        List<JsonNode> definitions = step.definitions(column);
        if (definitions.isEmpty()) {
            return clockColumns.contains(column.toLowerCase(Locale.ROOT));
        }
        return definitions.stream().allMatch(definition -> {
            List<String> names = Syntax.nodes(definition)
                    .map(Syntax::columnPath)
                    .filter(path -> !path.isEmpty())
                    .map(path -> path.get(path.size() - 1))
                    .toList();
            boolean callsClock = Syntax.nodes(definition).anyMatch(node -> CLOCKS.contains(Syntax.functionName(node)));
            return (callsClock || !names.isEmpty())
                    && names.stream()
                            .allMatch(name -> CLOCKS.contains(name)
                                    || clockColumns.contains(name)
                                    || name.equalsIgnoreCase(RawTables.INGESTED_TIME));
        });
    }

    // Only spares the common case the cost of carrying the metadata; a false match changes no result.
    public static boolean mayMentionSource(@Nullable String sql) {
        return sql != null && sql.toLowerCase(Locale.ROOT).contains(Lineage.SOURCE);
    }

    private static boolean mayMentionSource(Steps spec) {
        AggregationSpec aggregation = spec.aggregation();
        return mayMentionSource(spec.sql())
                || (spec.parse() != null && mayMentionSource(spec.parse().where()))
                || spec.expectations().stream().anyMatch(expectation -> mayMentionSource(expectation.check()))
                || (aggregation != null
                        && (mayMentionSource(aggregation.having())
                                || aggregation.aggregates().values().stream().anyMatch(InputPlan::mayMentionSource)));
    }

    private Schema current() {
        return steps.isEmpty() ? source.schema() : steps.get(steps.size() - 1).schema();
    }

    public Schema schema() {
        return schema;
    }

    public @Nullable EventTime eventTime() {
        return eventTime;
    }

    boolean isRepeatable() {
        return steps.stream().allMatch(step -> !(step instanceof SqlOperator sql) || sql.isRepeatable(CLOCKS));
    }

    boolean keepsSource() {
        return keepsSource;
    }

    Set<String> clockColumns() {
        return Set.copyOf(clockColumns);
    }

    /** Whether a column of the source reaches the end of the feed unchanged. */
    boolean passesThrough(String column) {
        return source.schema().find(column).isPresent()
                && steps.stream()
                        .noneMatch(step -> step instanceof ParseOperator
                                || (step instanceof SqlOperator sql && !sql.passesThrough(column))
                                || (step instanceof TransformOperator transform && transform.computes(column)));
    }

    /** The paths, in lower case, of the source's or the parsed fields that a column is made of. */
    List<List<String>> fieldsOf(String column) {
        List<List<String>> fields = List.of(List.of(column.toLowerCase(Locale.ROOT)));
        for (StatelessOperator step : steps) {
            if (step instanceof SqlOperator sql) {
                fields = sql.fieldsOf(column);
            } else if (step instanceof TransformOperator transform && transform.computes(column)) {
                fields = List.of();
            }
        }
        return fields;
    }

    /** A query like the output of the steps so far, without rows. */
    public String noRows() {
        String metadata =
                keepsSource ? ", source: CAST(NULL AS " + source.metadata().sql() + ")" : "";
        return "SELECT *, {row_id: 0::BIGINT, arrival: NULL::TIMESTAMPTZ%s} AS %s FROM (%s)"
                .formatted(metadata, Lineage.COLUMN, current().emptyQuery());
    }

    /**
     * Runs the steps over a source's rows; null stands for none.
     *
     * @param timeless whether a row must fare the same whenever it comes
     */
    Result apply(
            Source.@Nullable Batch batch,
            Session session,
            BatchMetrics metrics,
            OutputSpec.OnError onError,
            boolean timeless) {
        if (batch == null || batch.count() == 0) {
            return new Result(
                    noRows(), Map.of(), new OperatorContext(session, metrics, onError, source.schema(), noRows()));
        }
        String sourceRows = batch.rows();
        OperatorContext context = new OperatorContext(session, metrics, onError, source.schema(), sourceRows);
        context.size(batch.count());
        String lineage = keepsSource
                ? "struct_insert(" + Lineage.COLUMN + ", source := " + Lineage.METADATA + ")"
                : Lineage.COLUMN;
        String rows = "SELECT %s, %s AS %s FROM (%s)"
                .formatted(commas(source.schema().columns(), Column::sql), lineage, Lineage.COLUMN, sourceRows);
        if (source.metadata().find(RawTables.DAMAGE).isPresent()) {
            String damage = Lineage.METADATA + "." + RawTables.DAMAGE;
            context.reject(sourceRows, damage + " IS NOT NULL", Quarantine.Reason.MALFORMED, damage);
            rows += " WHERE " + damage + " IS NULL";
        }
        if (source.schema().find(ParseOperator.RESCUED).isPresent()) {
            context.rescuedIn(rows);
            // A table's own column was counted when that table was written.
            if (source.metadata().find(RawTables.DAMAGE).isPresent()) {
                metrics.rescue(RescuedFields.count(rows, session));
            }
        }
        for (StatelessOperator step : steps) {
            rows = step.apply(rows, context);
            if (step instanceof ParseOperator) {
                context.rescuedIn(rows);
                metrics.rescue(RescuedFields.count(rows, session));
            }
        }
        if (eventTime == null) {
            return new Result(rows, Map.of(), context);
        }
        EventTime.Checked checked = eventTime.check(
                rows, context, timeless ? Durations.LONGEST : eventTime.spec().maxFuture());
        return new Result(checked.rows(), checked.greatest(), context);
    }
}
