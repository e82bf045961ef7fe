package io.silt.internal.operator;

import static io.silt.internal.sql.Sql.commas;

import io.silt.internal.pipeline.OutputSpec;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.schema.RawTables;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import java.time.Instant;
import java.util.Set;

/** The rows of one input, by their numbers, that go to quarantine without meeting any step, for lack of memory. */
public record OversizedRows(String input, Schema schema, Source.Batch batch, Set<Long> numbers) {
    /** A source's rows without their content. */
    public static String blank(String rows, Schema schema) {
        return "SELECT * REPLACE (%s) FROM (%s)"
                .formatted(
                        commas(
                                schema.columns(),
                                column -> "CAST(%s AS %s) AS %s"
                                        .formatted(
                                                column.name().equals(RawTables.BODY) && RawTables.isRaw(schema)
                                                        ? "'{}'"
                                                        : "NULL",
                                                column.type().sql(),
                                                column.sql())),
                        rows);
    }

    /** The batch without these rows. It still counts them. */
    public Source.Batch others() {
        return batch.withRows("FROM (" + batch.rows() + ") WHERE NOT " + condition(), batch.count());
    }

    /** Counts the rows, and returns a query for the quarantine table. */
    public String quarantine(Session session, BatchMetrics metrics, Instant now) {
        OperatorContext context =
                new OperatorContext(session, metrics, OutputSpec.OnError.QUARANTINE, schema, batch.rows());
        if (!input.equals(QueryPlan.FROM)) {
            context.isSideInput();
        }
        context.reject(
                batch.rows(),
                condition(),
                Quarantine.Reason.TOO_LARGE,
                "'The steps run out of memory on this event alone. Replay it with a higher SILT_MEMORY_LIMIT and Java heap.'");
        return context.quarantined(now).findFirst().orElseThrow();
    }

    private String condition() {
        return Lineage.ROW + " IN " + numbers;
    }
}
