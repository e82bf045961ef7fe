package io.silt.internal.query.graph;

import io.silt.internal.operator.OperatorInput;
import io.silt.internal.operator.RowStream;
import java.util.Optional;

/** One step of a query's graph. Its rows have only types that Delta stores, and carry their lineage. */
public interface Node {
    RowStream rows();

    /** Its rows in one batch. It asks {@code run} for those of the steps before it. */
    OperatorInput evaluate(GraphRun run);

    /** The stateful step whose rows these are, if nothing but row-wise steps come after it. */
    default Optional<StatefulNode> lastStep() {
        return Optional.empty();
    }
}
