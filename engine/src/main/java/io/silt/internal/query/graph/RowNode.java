package io.silt.internal.query.graph;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.quote;

import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.OperatorInput;
import io.silt.internal.operator.RowStream;
import io.silt.internal.operator.stateless.SqlOperator;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;

/** A step that treats each row on its own. */
public record RowNode(Node input, RowStream rows, BiFunction<String, OperatorContext, String> step) implements Node {
    /** Evaluates expressions. A row that makes one fail is rejected. */
    public static RowNode computing(Node input, SqlOperator sql) {
        return of(
                input,
                sql.schema(),
                (rows, context) -> sql.evaluate(rows, context).query());
    }

    /** Only picks and renames columns, which copies nothing. {@code origins} has the old name of each new one. */
    public static RowNode renaming(Node input, Map<String, String> origins) {
        Schema schema = new Schema(origins.entrySet().stream()
                .map(column -> new Column(
                        column.getKey(),
                        input.rows().schema().require(column.getValue()).type()))
                .toList());
        String items = commas(origins.entrySet(), column -> quote(column.getValue()) + " AS " + quote(column.getKey()));
        return of(input, schema, (rows, context) -> "SELECT %s, %s FROM (%s)".formatted(items, Lineage.COLUMN, rows));
    }

    private static RowNode of(Node input, Schema schema, BiFunction<String, OperatorContext, String> step) {
        String noRows = "SELECT * FROM (%s), (SELECT %s FROM (%s))"
                .formatted(schema.emptyQuery(), Lineage.COLUMN, input.rows().noRows());
        RowStream.Provenance provenance = input.rows().isOfThisBatch()
                ? RowStream.Provenance.THIS_BATCH
                : input.rows().provenance();
        return new RowNode(input, new RowStream(schema, noRows, null, provenance, List.of()), step);
    }

    @Override
    public OperatorInput evaluate(GraphRun run) {
        OperatorInput given = run.rowsOf(input);
        return new OperatorInput(
                given.isEmpty() ? rows.noRows() : step.apply(given.rows(), given.context()),
                given.context().projected(rows.schema()),
                given.isEmpty(),
                Map.of());
    }

    @Override
    public Optional<StatefulNode> lastStep() {
        return input.lastStep();
    }
}
