package io.silt.internal.operator;

import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;

/** The table that a query writes, as its last batch left it. */
public interface TargetTable {
    /** Its columns and the query's. */
    Schema schema();

    /** A query for all of its rows that have one of the wanted keys, and perhaps others. */
    String rowsNear(Schema keys, String wanted);

    /** Like {@link #rowsNear}, for just the keys and a time, which must be within some microseconds of a wanted row's. */
    String rowsAround(Schema keys, String wanted, Column time, long distance);

    static TargetTable empty(Schema schema) {
        return new TargetTable() {
            @Override
            public Schema schema() {
                return schema;
            }

            @Override
            public String rowsNear(Schema keys, String wanted) {
                return schema.emptyQuery();
            }

            @Override
            public String rowsAround(Schema keys, String wanted, Column time, long distance) {
                return schema.emptyQuery();
            }
        };
    }
}
