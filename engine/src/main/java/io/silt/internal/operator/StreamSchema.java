package io.silt.internal.operator;

import io.silt.internal.schema.Schema;
import java.util.Map;
import java.util.Set;
import java.util.function.LongUnaryOperator;

/**
 * What is known of a stream before it runs.
 *
 * @param metadata the fields of {@code _source}
 * @param clockColumns the columns, in lower case, that hold nothing but the time of processing
 * @param settledColumns as in {@link StatefulOperator#settledColumns}, for the query that writes it
 */
public record StreamSchema(
        Schema schema, Schema metadata, Set<String> clockColumns, Map<String, LongUnaryOperator> settledColumns) {
    public StreamSchema(Schema schema, Schema metadata, Set<String> clockColumns) {
        this(schema, metadata, clockColumns, Map.of());
    }
}
