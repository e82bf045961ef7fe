package io.silt.internal.operator;

import io.silt.internal.schema.Schema;

/** A step that treats each row on its own. Its input and output carry {@link Lineage#COLUMN}. */
public interface StatelessOperator {
    Schema schema();

    /** Returns a query that gives the same rows however often it runs. */
    String apply(String rows, OperatorContext context);
}
