package io.silt.internal.operator;

import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the rows between two operators before any batch runs.
 *
 * @param noRows a query like theirs, hidden columns included, that gives none
 * @param inputColumns the columns that still hold the value which a row had before the first stateful operator
 */
public record RowStream(
        Schema schema, String noRows, @Nullable EventTime eventTime, Provenance provenance, List<Column> inputColumns) {
    /** What a row's {@link Lineage#COLUMN} says about it. */
    public enum Provenance {
        /** It is the only row of a record in this batch. */
        ONE_PER_RECORD,
        /** It stems from a record in this batch, which may have given other rows too. */
        THIS_BATCH,
        /** It stems from a record in this batch or an earlier one, so its id means nothing. */
        ANY_BATCH,
        /** It sums up several rows, and has no lineage. */
        NONE
    }

    /** Rows that an operator has held back or made, and of whose columns nothing else is known. */
    public static RowStream ofAnyBatch(Schema schema) {
        String noRows = "SELECT *, " + Lineage.start("0", "NULL::TIMESTAMPTZ") + " FROM (" + schema.emptyQuery() + ")";
        return new RowStream(schema, noRows, null, Provenance.ANY_BATCH, List.of());
    }

    /** Whether a row's id leads back to the batch's input. */
    public boolean isOfThisBatch() {
        return provenance == Provenance.ONE_PER_RECORD || provenance == Provenance.THIS_BATCH;
    }
}
