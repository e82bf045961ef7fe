package io.silt.internal.plan;

import static io.silt.internal.sql.Sql.commas;
import static java.util.Objects.requireNonNull;

import io.silt.OutputMode;
import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.BatchMetrics;
import io.silt.internal.operator.Binder;
import io.silt.internal.operator.Fingerprint;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.OperatorOutput;
import io.silt.internal.operator.RebuildRange;
import io.silt.internal.operator.StreamSchema;
import io.silt.internal.operator.aggregate.AggregateOperator;
import io.silt.internal.operator.aggregate.Grouping;
import io.silt.internal.operator.stateful.DedupOperator;
import io.silt.internal.operator.stateful.JoinOperator;
import io.silt.internal.operator.stateful.MergeOperator;
import io.silt.internal.operator.stateless.KeyCheck;
import io.silt.internal.operator.stateless.PartitionCheck;
import io.silt.internal.pipeline.Origin;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.JoinSpec;
import io.silt.internal.pipeline.step.MergeSpec;
import io.silt.internal.pipeline.step.Steps;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A table's steps, checked against their inputs and ready to run on any session. */
public final class QueryPlan {
    /** The input that {@code from} names. */
    public static final String FROM = "from";
    /** The second stream of a join. */
    public static final String JOIN = "join";

    private static final int LARGE_BATCH = 20_000;
    private static final Pattern FORBIDDEN_IN_NAME = Pattern.compile("[ ,;{}()\n\t=]|^$");

    private final TableSpec spec;
    private final Map<String, InputPlan> inputPlans = new LinkedHashMap<>();
    private final @Nullable DedupOperator dedup;
    private final @Nullable JoinOperator join;
    private final @Nullable AggregateOperator aggregation;
    private final @Nullable MergeOperator merge;
    private final List<KeyCheck> keyChecks = new ArrayList<>();
    private final Schema streamSchema;
    private final boolean retracts;
    private final Schema schema;

    /** The name of a source, by its place in {@code from}. */
    public static String from(int place) {
        return place == 0 ? FROM : FROM + (place + 1);
    }

    /** Plans a table over the shapes of {@link #FROM} and, for a join, {@link #JOIN}. */
    public QueryPlan(TableSpec spec, Map<String, StreamSchema> inputs, Binder binder) {
        this.spec = spec;
        Steps steps = spec.steps();
        Origin origin = spec.origin();
        InputPlan from = new InputPlan(requireNonNull(inputs.get(FROM)), steps, origin, "watermark", binder);
        inputPlans.put(FROM, from);
        this.retracts =
                ChangeFeedRules.retracts(spec, requireNonNull(inputs.get(FROM)).schema(), from, binder.syntax());
        this.dedup = steps.dedup().isEmpty()
                ? null
                : origin.check(
                        "dedup",
                        () -> new DedupOperator(steps.dedup(), from.schema(), from.eventTime(), steps.sql() == null));

        JoinSpec joinSpec = steps.join();
        AggregateOperator.Input stream = new AggregateOperator.Input(
                from.schema(), from.noRows(), from.eventTime(), 0, from.keepsSource(), retracts);
        if (joinSpec == null) {
            this.join = null;
        } else {
            Steps.Builder timeOnly = new Steps.Builder();
            timeOnly.watermark(joinSpec.watermark());
            InputPlan second =
                    new InputPlan(requireNonNull(inputs.get(JOIN)), timeOnly.build(), origin, "join.watermark", binder);
            inputPlans.put(JOIN, second);
            JoinOperator bound = origin.check("join", () -> new JoinOperator(joinSpec, from, second));
            Schema joined = origin.check("join", bound::schema);
            this.join = bound;
            stream = new AggregateOperator.Input(
                    joined,
                    "SELECT *, " + Lineage.start("0", "NULL::TIMESTAMPTZ") + " FROM (" + joined.emptyQuery() + ")",
                    from.eventTime(),
                    bound.lag(),
                    false,
                    false);
        }
        this.aggregation = steps.aggregation() == null
                ? null
                : new AggregateOperator(steps.aggregation(), spec.mode(), stream, binder, origin);
        this.streamSchema = stream.schema();
        MergeSpec merging = spec.output().merge();
        this.merge = merging == null ? null : new MergeOperator(merging, results(), binder, origin);
        this.schema = merge == null ? results() : merge.schema();
        if (dedup != null) {
            keyChecks.add(new KeyCheck("dedup", dedup.keys(), from::fieldsOf));
        }
        if (merge != null
                && aggregation == null
                && from.schema().columns().containsAll(merge.keys().columns())) {
            keyChecks.add(new KeyCheck("merge", merge.keys(), from::fieldsOf));
        }
        requireStorableNames(
                schema, origin, aggregation != null ? "aggregate" : steps.sql() != null ? "sql" : "parse.columns");
    }

    private Schema results() {
        return aggregation == null ? streamSchema : aggregation.schema();
    }

    private static void requireStorableNames(DataType type, Origin origin, String key) {
        if (type instanceof Schema struct) {
            for (Column column : struct.columns()) {
                if (FORBIDDEN_IN_NAME.matcher(column.name()).find()
                        || column.name().toLowerCase(Locale.ROOT).startsWith(Lineage.PREFIX)) {
                    throw origin.invalid(
                            key,
                            "'" + column.name()
                                    + "' cannot name a Delta column, which has no spaces or any of ,;{}()= and does not start with "
                                    + Lineage.PREFIX + ". Give it another name with AS in 'sql'");
                }
                requireStorableNames(column.type(), origin, key);
            }
        } else if (type instanceof DataType.ArrayOf array) {
            requireStorableNames(array.element(), origin, key);
        } else if (type instanceof DataType.MapOf map) {
            requireStorableNames(map.value(), origin, key);
        }
    }

    public Schema schema() {
        return schema;
    }

    /** The output columns, in lower case, that hold nothing but the time of processing. */
    public Set<String> clockColumns() {
        return aggregation == null ? requireNonNull(inputPlans.get(FROM)).clockColumns() : Set.of();
    }

    /** In update mode and for a merge, the columns that identify a row of the table. */
    public Schema keys() {
        return merge == null ? requireNonNull(aggregation).keys() : merge.identity();
    }

    public boolean retracts() {
        return retracts;
    }

    /** How far its output can trail the watermark, in microseconds. */
    public long lag() {
        return join == null ? 0 : join.lag();
    }

    /** Empty unless the output can be rebuilt from some time on. */
    public Optional<RebuildRange> rebuildRange() {
        return RebuildRange.of(spec, retracts);
    }

    public List<StateTable> stateTables() {
        List<StateTable> tables = new ArrayList<>(join == null ? List.of() : join.stateTables());
        Optional.ofNullable(dedup).map(DedupOperator::state).ifPresent(tables::add);
        Optional.ofNullable(aggregation).map(AggregateOperator::state).ifPresent(tables::add);
        Optional.ofNullable(merge).map(MergeOperator::state).ifPresent(tables::add);
        return tables;
    }

    /** The state of the groups, if they are in the table while they still change. */
    public Optional<StateTable> writtenGroups() {
        return Optional.ofNullable(aggregation)
                .filter(any -> spec.mode() != OutputMode.APPEND)
                .map(AggregateOperator::state);
    }

    /** The watermark of each input that has one. */
    public Map<String, WatermarkSpec> watermarks() {
        Map<String, WatermarkSpec> watermarks = new LinkedHashMap<>();
        inputPlans.forEach((input, inputPlan) ->
                Optional.ofNullable(inputPlan.eventTime()).ifPresent(time -> watermarks.put(input, time.spec())));
        return watermarks;
    }

    /** The column of an input that is its event time, unless the steps compute that. */
    public Optional<String> sourceEventTime(String input) {
        InputPlan inputPlan = requireNonNull(inputPlans.get(input));
        return Optional.ofNullable(inputPlan.eventTime())
                .map(time -> time.column().name())
                .filter(inputPlan::passesThrough);
    }

    /** Whether a column of the source is written unchanged, row for row. */
    public boolean passesThrough(String column) {
        return aggregation == null && requireNonNull(inputPlans.get(FROM)).passesThrough(column);
    }

    /** Whether, with rows in these state tables, some output still waits for the watermark. */
    public boolean withholdsRows(Set<String> stateTables) {
        JoinSpec joined = spec.steps().join();
        return (spec.mode() == OutputMode.APPEND && stateTables.contains(Grouping.STATE))
                || (joined != null
                        && joined.type() == JoinSpec.Type.LEFT
                        && stateTables.contains(JoinOperator.LEFT_STATE));
    }

    /** What the state's meaning depends on, by aspect. */
    public Map<String, String> fingerprint() {
        Map<String, String> fingerprint =
                new TreeMap<>(Map.of("outputMode", spec.mode().name().toLowerCase(Locale.ROOT)));
        WatermarkSpec watermark = spec.steps().watermark();
        AggregationSpec grouping = spec.steps().aggregation();
        if (watermark != null && (dedup != null || join != null || (grouping != null && grouping.window() != null))) {
            fingerprint.put("the watermark's column", watermark.column().toLowerCase(Locale.ROOT));
        }
        if (dedup != null) {
            fingerprint.put("dedup", Fingerprint.of(dedup.keys().columns()));
        }
        if (join != null) {
            fingerprint.put("join", join.describe());
        }
        if (aggregation != null) {
            aggregation.describe(fingerprint);
        }
        if (retracts) {
            // A row must be taken back as it was counted.
            fingerprint.put(
                    "the steps before an aggregate over changes",
                    Json.write(Arrays.asList(
                            Optional.ofNullable(spec.steps().sql())
                                    .map(sql -> sql.strip().replaceAll("\\s+", " "))
                                    .orElse(""),
                            spec.steps().expectations())));
        }
        if (merge != null) {
            fingerprint.put("merge", merge.describe());
        }
        return fingerprint;
    }

    /** Runs the steps that need no state over the rows of each input that has any. */
    public Run start(Map<String, Source.Batch> inputs, Session session) {
        return new Run(inputs, session);
    }

    /** One batch. It has two halves, since the new watermark depends on the first and the second on it. */
    public final class Run {
        private final BatchMetrics metrics = new BatchMetrics();
        private final Map<String, InputPlan.Result> fed = new LinkedHashMap<>();

        private final boolean large;

        private Run(Map<String, Source.Batch> inputs, Session session) {
            this.large = inputs.values().stream().anyMatch(batch -> batch.count() >= LARGE_BATCH);

            inputPlans.forEach((input, inputPlan) -> fed.put(
                    input,
                    inputPlan.apply(
                            inputs.get(input), session, metrics, spec.output().onError(), retracts)));

            Optional.ofNullable(fed.get(JOIN))
                    .ifPresent(second -> second.context().isSideInput());
        }

        /** The greatest sound event time of an input, in microseconds and by the number of its source. */
        public Map<Integer, Long> greatestTimes(String input) {
            return requireNonNull(fed.get(input)).greatestTimes();
        }

        public OperatorOutput finish(BatchContext batch) {
            InputPlan.Result from = requireNonNull(fed.get(FROM));
            OperatorContext context = from.context();
            String rows = PartitionCheck.apply(from.rows(), partitionColumns(true), context);
            for (KeyCheck check : keyChecks) {
                rows = check.apply(rows, context);
            }
            if (dedup != null) {
                rows = dedup.apply(rows, batch, context, batch.replays() && spec.keepsEachRow());
            }
            if (join != null) {
                rows = join.apply(rows, context, requireNonNull(fed.get(JOIN)), batch);
            }
            OperatorContext afterState = dedup == null && join == null ? context : context.derived(streamSchema);
            if (aggregation != null) {
                OperatorOutput groups = aggregation.apply(asPartitioned(rows, streamSchema), batch, afterState);
                OperatorContext ofGroups = context.derived(results());
                String storable = PartitionCheck.apply(groups.rows(), partitionColumns(false), ofGroups);
                return merge == null
                        ? new OperatorOutput(storable, groups.touched(), groups.isNone())
                        : merge.apply(numbered(storable, "", context.session()), batch, ofGroups);
            }
            rows = PartitionCheck.apply(rows, partitionColumns(false), afterState);
            if (merge != null) {
                return merge.apply(
                        join == null
                                ? asPartitioned(rows, streamSchema)
                                : numbered(rows, "ORDER BY " + Lineage.ORDER, context.session()),
                        batch,
                        afterState);
            }
            // Written in order of arrival, so that "first" means the same to the tables that follow.
            return new OperatorOutput(
                    isInOrder(rows, context.session()) ? rows : "FROM (" + rows + ") ORDER BY " + Lineage.ORDER, null);
        }

        /** The partition columns that the first input already has, or the others, which a step with state computes. */
        private List<Column> partitionColumns(boolean ofInput) {
            Schema input = requireNonNull(inputPlans.get(FROM)).schema();
            AggregationSpec grouping = spec.steps().aggregation();
            return spec.output().table().partitionBy().stream()
                    .flatMap(name -> results().find(name).stream())
                    .filter(column -> ofInput
                            == (grouping == null
                                    ? input.find(column.name()).isPresent()
                                    : join == null
                                            && grouping.groupBy().stream().anyMatch(column.name()::equalsIgnoreCase)))
                    .toList();
        }

        // A sort copies every column, which in a large batch costs far more than a look at the order.
        private boolean isInOrder(String rows, Session session) {
            if (spec.from() instanceof SourceSpec.FromFiles && spec.steps().equals(Steps.NONE)) {
                return true;
            }
            return large
                    && join == null
                    && session.number(
                                    "SELECT 1 FROM (SELECT %1$s AS a, %2$s AS r, lag(%1$s) OVER () AS a0, lag(%2$s) OVER () AS r0 FROM (%3$s)) WHERE a < a0 OR (a = a0 AND r < r0) LIMIT 1"
                                            .formatted(Lineage.ARRIVAL, Lineage.ROW, rows))
                            .isEmpty();
        }

        /** Gives rows that a step with state has made an order of arrival. */
        private String numbered(String rows, String order, Session session) {
            return session.materialize("SELECT %s, %s FROM (%s)"
                            .formatted(
                                    results().casts(),
                                    Lineage.start("row_number() OVER (" + order + ")", "NULL::TIMESTAMPTZ"),
                                    asPartitioned(rows, results())))
                    .query();
        }

        /** Delta stores an empty partition value as null, so the two must be one key from the start. */
        private String asPartitioned(String rows, Schema columns) {
            List<Column> texts = spec.output().table().partitionBy().stream()
                    .flatMap(name -> columns.find(name).stream())
                    .filter(column -> column.type() == DataType.Primitive.STRING)
                    .toList();
            return texts.isEmpty()
                    ? rows
                    : "SELECT * REPLACE (%s) FROM (%s)"
                            .formatted(
                                    commas(texts, column -> "nullif(%1$s, '') AS %1$s".formatted(column.sql())), rows);
        }

        /** A query for the rejected rows; empty if there are none. */
        public Optional<String> quarantined(Instant now) {
            List<String> queries = fed.values().stream()
                    .flatMap(input -> input.context().quarantined(now))
                    .toList();
            return queries.isEmpty() ? Optional.empty() : Optional.of(Sql.unionAll(queries));
        }

        public BatchMetrics metrics() {
            return metrics;
        }
    }
}
