package io.silt.internal.query.graph;

import static java.util.Objects.requireNonNull;

import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.OperatorInput;
import io.silt.internal.operator.OperatorOutput;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/** One batch on its way through a graph. Each step runs once, however many read it. */
public final class GraphRun {
    private final OperatorInput input;
    private final BatchContext batch;
    private final IdentityHashMap<Node, OperatorInput> results = new IdentityHashMap<>();
    private @Nullable OperatorOutput lastOutput;

    GraphRun(OperatorInput input, BatchContext batch) {
        this.input = input;
        this.batch = batch;
    }

    OperatorInput rowsOf(Node node) {
        OperatorInput rows = results.get(node);
        if (rows == null) {
            rows = node.evaluate(this);
            results.put(node, rows);
        }
        return rows;
    }

    OperatorInput input() {
        return input;
    }

    BatchContext batch() {
        return batch;
    }

    void gave(OperatorOutput output) {
        lastOutput = output;
    }

    /** What the last stateful operator gave. */
    OperatorOutput lastOutput() {
        return requireNonNull(lastOutput);
    }
}
