package io.silt.internal.operator;

import io.silt.internal.schema.Schema;
import java.util.Set;

/**
 * What is known of a stream before it runs.
 *
 * @param metadata the fields of {@code _source}
 * @param clockColumns the columns, in lower case, that hold nothing but the time of processing
 */
public record StreamSchema(Schema schema, Schema metadata, Set<String> clockColumns) {}
