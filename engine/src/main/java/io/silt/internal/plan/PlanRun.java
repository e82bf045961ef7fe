package io.silt.internal.plan;

import static java.util.Objects.requireNonNull;

import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.BatchMetrics;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.OperatorInput;
import io.silt.internal.operator.OperatorOutput;
import io.silt.internal.operator.RowStream;
import io.silt.internal.operator.StatefulOperator;
import io.silt.internal.operator.stateless.KeyCheck;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.step.Steps;
import io.silt.internal.schema.Column;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Sql;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One batch on its way through a plan. It has two halves, since the new watermark depends on the stateless operators,
 * and the stateful ones depend on it.
 */
public final class PlanRun {
    private static final int LARGE_BATCH = 20_000;

    private final TableSpec spec;
    private final OperatorChain chain;
    private final OperatorContext.Shared shared;
    private final Map<String, InputPlan.Result> inputs;

    PlanRun(TableSpec spec, OperatorChain chain, OperatorContext.Shared shared, Map<String, InputPlan.Result> inputs) {
        this.spec = spec;
        this.chain = chain;
        this.shared = shared;
        this.inputs = inputs;
    }

    /** The greatest sound event time of an input, in microseconds and by the number of its source. */
    public Map<Integer, Long> greatestTimes(String input) {
        return requireNonNull(inputs.get(input)).greatestTimes();
    }

    /** Hands the rows from one stateful operator to the next, and returns what the last one does to the table. */
    public OperatorOutput applyStateful(BatchContext batch) {
        InputPlan.Result from = requireNonNull(inputs.get(QueryPlan.FROM));
        OperatorContext context = from.context();
        String rows =
                chain.partitions().withoutUnreadable(from.rows(), chain.output().inputColumns(), context);
        for (KeyCheck check : chain.keyChecks()) {
            rows = check.apply(rows, context);
        }
        OperatorOutput output = OperatorOutput.append(chain.output().schema(), rows);
        boolean isEmpty = context.size() == 0;
        for (StatefulOperator operator : chain.operators()) {
            output = operator.apply(new OperatorInput(output.rows(), context, isEmpty, sideInputs()), batch);
            isEmpty = output.mode() == OperatorOutput.Mode.NONE;
            context = context.derived(output.schema());
            output =
                    output.withRows(chain.partitions().withoutUnreadable(output.rows(), computedBy(operator), context));
        }
        return inOrderOfArrival(output);
    }

    private Map<String, OperatorInput> sideInputs() {
        Map<String, OperatorInput> sides = new HashMap<>();
        for (String name : chain.sideInputs().keySet()) {
            InputPlan.Result side = requireNonNull(inputs.get(name));
            sides.put(
                    name,
                    new OperatorInput(
                            side.rows(), side.context(), side.context().size() == 0, Map.of()));
        }
        return sides;
    }

    private static List<Column> computedBy(StatefulOperator operator) {
        RowStream rows = operator.output();
        return rows.schema().columns().stream()
                .filter(column -> !rows.inputColumns().contains(column))
                .toList();
    }

    /** Appended rows are written in that order, so that "first" means the same to the tables that follow. */
    private OperatorOutput inOrderOfArrival(OperatorOutput output) {
        boolean needsSort = output.mode() == OperatorOutput.Mode.APPEND
                && chain.output().provenance() != RowStream.Provenance.NONE
                && !isInOrder(output.rows());
        return needsSort ? output.withRows("FROM (" + output.rows() + ") ORDER BY " + Lineage.ORDER) : output;
    }

    // A sort copies every column, which in a large batch costs far more than a look at the order.
    private boolean isInOrder(String rows) {
        if (spec.from() instanceof SourceSpec.FromFiles && spec.steps().equals(Steps.NONE)) {
            return true;
        }
        String neighbours = "SELECT %1$s AS a, %2$s AS r, lag(%1$s) OVER () AS a0, lag(%2$s) OVER () AS r0 FROM (%3$s)"
                .formatted(Lineage.ARRIVAL, Lineage.ROW, rows);
        return chain.output().isOfThisBatch()
                && requireNonNull(inputs.get(QueryPlan.FROM)).context().size() >= LARGE_BATCH
                && shared.session()
                        .number("SELECT 1 FROM (" + neighbours + ") WHERE a < a0 OR (a = a0 AND r < r0) LIMIT 1")
                        .isEmpty();
    }

    /** A query for the rejected rows; empty if there are none. */
    public Optional<String> quarantined(Instant now) {
        List<String> queries = inputs.values().stream()
                .flatMap(input -> input.context().quarantined(now))
                .toList();
        return queries.isEmpty() ? Optional.empty() : Optional.of(Sql.unionAll(queries));
    }

    public BatchMetrics metrics() {
        return shared.metrics();
    }
}
