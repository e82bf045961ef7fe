package io.silt.internal.operator.aggregate;

import static io.silt.internal.sql.Sql.commas;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.OutputMode;
import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.Binder;
import io.silt.internal.operator.EventTime;
import io.silt.internal.operator.FallibleQuery;
import io.silt.internal.operator.Fingerprint;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.OperatorOutput;
import io.silt.internal.operator.Probe;
import io.silt.internal.pipeline.Origin;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.WindowSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Syntax;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Groups rows, by keys and windows, and turns the groups into changes to the table. */
public final class AggregateOperator {
    /**
     * What the kinds of grouping share.
     *
     * @param keys {@code groupBy}, and the window's columns if there is one
     * @param lag how far the rows' event time can trail the watermark, in microseconds
     */
    record Plan(
            List<String> groupBy,
            List<String> keys,
            Aggregates aggregates,
            OutputMode mode,
            @Nullable EventTime time,
            long lag,
            String noRows) {
        EventTime eventTime() {
            return requireNonNull(time);
        }

        /** Gives a batch's rows their windows and turns them into state, without those that make an argument fail. */
        Session.Table toState(
                String rows, UnaryOperator<String> windowed, UnaryOperator<String> prepared, OperatorContext context) {
            return context.materialize(
                    "aggregate",
                    FallibleQuery.of(
                            some -> prepared.apply(windowed.apply(some)), Probe.over(windowed, aggregates.arguments())),
                    rows);
        }
    }

    private final AggregationSpec spec;
    private final Plan plan;
    private final Grouping grouping;
    private final Schema schema;
    private final boolean exposesSource;

    /** The stream as it reaches the aggregation. */
    public record Input(
            Schema schema, String noRows, @Nullable EventTime time, long lag, boolean hasSource, boolean retracts) {}

    public AggregateOperator(AggregationSpec spec, OutputMode mode, Input input, Binder binder, Origin origin) {
        this.spec = spec;
        this.exposesSource =
                input.hasSource() && input.schema().find(Lineage.SOURCE).isEmpty();
        WindowSpec window = spec.window();
        Schema groupBy = origin.check(
                "groupBy",
                () -> new Schema(
                        spec.groupBy().stream().map(input.schema()::require).toList()));
        Schema bounds = window == null
                ? new Schema(List.of())
                : Schema.of(Grouping.START + ": timestamp, " + Grouping.END + ": timestamp");

        List<String> keys =
                origin.check("groupBy", () -> groupBy.plus(bounds.columns())).names();
        String noRows = withSource(input.noRows());
        String keyed = window == null
                ? noRows
                : "FROM (SELECT " + Grouping.WITHOUT_BOUNDS + " FROM (" + noRows + ")), (" + bounds.emptyQuery() + ")";
        // A session's bounds can still change once a row is in the state, and a partial result cannot give a row back.
        Predicate<JsonNode> mayMerge = call -> !input.retracts()
                && !(window instanceof WindowSpec.Sessions
                        && bounds.names().stream().anyMatch(bound -> Syntax.mentions(call, bound)));
        Aggregates aggregates = new Aggregates(spec, keyed, keys, mayMerge, binder, origin);

        this.plan = new Plan(groupBy.names(), keys, aggregates, mode, input.time(), input.lag(), noRows);
        if (window instanceof WindowSpec.Sessions sessions) {
            this.grouping = new SessionGroups(plan, sessions);
        } else {
            FixedWindows windows = window == null ? null : new FixedWindows(window, plan.eventTime());
            this.grouping = input.retracts() ? new RetractedGroups(plan, windows) : new FixedGroups(plan, windows);
        }
        this.schema =
                origin.check("aggregate", () -> bounds.plus(groupBy.columns()).plus(aggregates.columns()));
    }

    private String withSource(String rows) {
        return exposesSource ? Lineage.withSource(rows) : rows;
    }

    public StateTable state() {
        return grouping.state();
    }

    public Schema schema() {
        return schema;
    }

    /** The columns that identify a row of the table. */
    public Schema keys() {
        return new Schema(plan.keys().stream()
                .filter(key -> spec.window() == null || !key.equals(Grouping.END))
                .map(schema::require)
                .toList());
    }

    public OperatorOutput apply(String rows, BatchContext batch, OperatorContext context) {
        Grouping.Groups groups = grouping.apply(withSource(rows), batch, context);
        if (groups.isNone()) {
            return new OperatorOutput(schema.emptyQuery(), null, true);
        }
        String results = new GroupResults(
                        plan.aggregates(),
                        new Schema(plan.keys().stream().map(schema::require).toList()),
                        schema)
                .of(groups.state(), groups.changed(), keys().names(), context);
        String touched = plan.mode() != OutputMode.UPDATE || keys().columns().isEmpty()
                ? null
                : "SELECT DISTINCT " + commas(keys().columns(), Column::sql) + " FROM (" + groups.changed() + ")";
        return new OperatorOutput(spec.window() == null ? results : results + " ORDER BY " + Grouping.START, touched);
    }

    /** Adds what the state's meaning depends on. */
    public void describe(Map<String, String> fingerprint) {
        WindowSpec window = spec.window();
        if (window != null) {
            fingerprint.put("window", window.toString());
        }
        fingerprint.put(
                "groupBy",
                Fingerprint.of(plan.groupBy().stream().map(schema::require).toList()));
        spec.aggregates().forEach((name, sql) -> fingerprint.put(Fingerprint.SQL + "aggregate " + name, sql));
        if (plan.aggregates().havingAggregates()) {
            fingerprint.put(Fingerprint.SQL + "having", requireNonNull(spec.having()));
        }
        fingerprint.put("the aggregated input", Fingerprint.of(plan.aggregates().inputs()));
    }
}
