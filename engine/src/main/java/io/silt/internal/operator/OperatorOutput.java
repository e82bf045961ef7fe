package io.silt.internal.operator;

import io.silt.internal.schema.Schema;
import org.jspecify.annotations.Nullable;

/**
 * What an operator gives in one batch. Only the last of a chain may do more than append.
 *
 * @param rows a query for the rows to write
 * @param upsert for {@link Mode#UPSERT}, the rows that give way
 */
public record OperatorOutput(
        Mode mode, Schema schema, String rows, @Nullable Upsert upsert) {
    /** What happens to the table. */
    public enum Mode {
        /** Nothing: there are known to be no rows. */
        NONE,
        APPEND,
        UPSERT,
        REPLACE
    }

    /** {@code touched} is a query for the keys whose stored rows are replaced or deleted. */
    public record Upsert(Schema keys, String touched) {}

    public static OperatorOutput none(RowStream stream) {
        return new OperatorOutput(Mode.NONE, stream.schema(), stream.noRows(), null);
    }

    public static OperatorOutput append(Schema schema, String rows) {
        return new OperatorOutput(Mode.APPEND, schema, rows, null);
    }

    public static OperatorOutput upsert(Schema schema, String rows, Schema keys, String touched) {
        return new OperatorOutput(Mode.UPSERT, schema, rows, new Upsert(keys, touched));
    }

    public static OperatorOutput replace(Schema schema, String rows) {
        return new OperatorOutput(Mode.REPLACE, schema, rows, null);
    }

    public OperatorOutput withRows(String other) {
        return new OperatorOutput(mode, schema, other, upsert);
    }
}
