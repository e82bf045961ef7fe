package io.silt.internal.query.graph;

import io.silt.internal.operator.OperatorInput;
import io.silt.internal.operator.RowStream;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Sql;
import java.util.List;
import java.util.Map;

/** The rows of two steps that have the same columns. */
public record UnionNode(Node first, Node second) implements Node {
    @Override
    public RowStream rows() {
        return RowStream.ofAnyBatch(first.rows().schema());
    }

    @Override
    public OperatorInput evaluate(GraphRun run) {
        List<OperatorInput> parts = List.of(run.rowsOf(first), run.rowsOf(second));
        // Only some lineages hold their source.
        String plain = "SELECT * REPLACE ({row_id: %s, arrival: %s} AS %s) FROM ("
                .formatted(Lineage.ROW, Lineage.ARRIVAL, Lineage.COLUMN);
        return new OperatorInput(
                Sql.unionAll(
                        parts.stream().map(part -> plain + part.rows() + ")").toList()),
                parts.get(0).context().released(first.rows().schema()),
                parts.stream().allMatch(OperatorInput::isEmpty),
                Map.of());
    }
}
