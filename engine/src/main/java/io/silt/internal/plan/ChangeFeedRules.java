package io.silt.internal.plan;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.OutputMode;
import io.silt.internal.delta.table.ChangeFeed;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.QuerySpec;
import io.silt.internal.pipeline.step.Steps;
import io.silt.internal.pipeline.step.WindowSpec;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Keeps a query from taking a change feed's pre-images and deletes for rows of their own. */
final class ChangeFeedRules {
    private static final String EXPLICIT =
            "To aggregate the changes themselves, name " + ChangeFeed.TYPE + " in groupBy or in an aggregate";

    private final TableSpec spec;
    private final List<JsonNode> rowSteps = new ArrayList<>();
    private final List<JsonNode> grouping = new ArrayList<>();

    private ChangeFeedRules(TableSpec spec, Syntax syntax) {
        this.spec = spec;
        Steps steps = spec.steps();
        Optional.ofNullable(steps.sql()).map(syntax::query).ifPresent(rowSteps::add);
        steps.expectations().forEach(expectation -> rowSteps.add(syntax.expression(expectation.check())));
        Optional.ofNullable(steps.watermark()).ifPresent(watermark -> rowSteps.add(Syntax.column(watermark.column())));
        Optional.ofNullable(steps.aggregation()).ifPresent(aggregation -> {
            aggregation.groupBy().forEach(column -> grouping.add(Syntax.column(column)));
            aggregation
                    .aggregates()
                    .forEach((name, sql) ->
                            grouping.add(spec.origin().check("aggregate." + name, () -> syntax.expression(sql))));
        });
    }

    /** Checks a query against its source's columns, and says whether its aggregation must retract. */
    static boolean retracts(TableSpec spec, Schema source, InputPlan inputPlan, Syntax syntax) {
        if (source.find(ChangeFeed.TYPE).isEmpty()) {
            return false;
        }
        ChangeFeedRules rules = new ChangeFeedRules(spec, syntax);
        boolean looksAtType = mention(rules.rowSteps, ChangeFeed.TYPE);
        QuerySpec query = spec.steps().query();
        if (query != null
                && !looksAtType
                && !query.sql().toLowerCase(Locale.ROOT).contains(ChangeFeed.TYPE)) {
            throw spec.origin()
                    .invalid(
                            QuerySpec.KEY,
                            "it would take a change feed's pre-images and deletes for new rows. Filter or group by "
                                    + ChangeFeed.TYPE
                                    + ". To follow updates and deletes, use 'groupBy' and 'aggregate'");
        }
        if (spec.steps().aggregation() == null) {
            if (!looksAtType && inputPlan.schema().find(ChangeFeed.TYPE).isEmpty()) {
                throw spec.origin()
                        .invalid(
                                "sql",
                                "without " + ChangeFeed.TYPE
                                        + ", pre-images and deletes would pass for new rows. Select it, or filter by it");
            }
            return false;
        }
        if (mention(rules.grouping, ChangeFeed.TYPE)
                || (looksAtType && !spec.reading().changeFeed())) {
            return false;
        }
        rules.requireRetractable(inputPlan);
        return true;
    }

    private void requireRetractable(InputPlan inputPlan) {
        Steps steps = spec.steps();
        refuseIf(
                !spec.reading().changeFeed(),
                "aggregate",
                "its input is a copy of a change feed. Read that feed itself, with readChangeFeed");
        refuseIf(
                spec.mode() == OutputMode.APPEND,
                "aggregate",
                "in a change feed, a change can come for any group at any time. Set 'outputMode' to update or complete");
        steps.stateful()
                .forEach(
                        step -> refuseIf(
                                !(step instanceof AggregationSpec),
                                step.key(),
                                "this step cannot take back a row that the feed deletes. Do it before the table with the feed"));
        refuseIf(
                requireNonNull(steps.aggregation()).window() instanceof WindowSpec.Sessions,
                "window",
                "a session cannot take back a row that the feed deletes");
        refuseIf(
                !inputPlan.isRepeatable(),
                "sql",
                "a lookup or the clock may change between a row's insert and its delete. Do that before the table with the feed");
        for (String column : Stream.concat(ChangeFeed.COLUMNS.names().stream(), Stream.of(Lineage.SOURCE))
                .toList()) {
            refuseIf(
                    mention(rowSteps, column) || mention(grouping, column),
                    "aggregate",
                    "Silt follows updates and deletes by itself, so leave " + column + " out of the steps");
        }
    }

    private void refuseIf(boolean refused, String key, String reason) {
        if (refused) {
            throw spec.origin().invalid(key, reason + ". " + EXPLICIT);
        }
    }

    private static boolean mention(List<JsonNode> trees, String column) {
        return trees.stream().anyMatch(tree -> Syntax.mentions(tree, column));
    }
}
