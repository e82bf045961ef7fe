package io.silt.internal.operator;

import org.jspecify.annotations.Nullable;

/**
 * What a batch does to its table.
 *
 * @param rows a query for the rows to write
 * @param touched in update mode, a query for the keys whose old rows give way; else null
 * @param isNone whether the query is known to give no rows, and nothing gives way
 */
public record OperatorOutput(String rows, @Nullable String touched, boolean isNone) {
    public OperatorOutput(String rows, @Nullable String touched) {
        this(rows, touched, false);
    }
}
