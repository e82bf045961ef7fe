package io.silt.internal.operator.stateless;

import static io.silt.internal.sql.Sql.literal;
import static java.util.stream.Collectors.joining;

import io.silt.internal.operator.OperatorContext;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import java.util.List;

/** Rejects the partition values that other Delta readers cannot parse. One would make the whole table unreadable. */
public final class PartitionCheck {
    private PartitionCheck() {}

    public static String apply(String rows, List<Column> partitionBy, OperatorContext context) {
        String cases = partitionBy.stream()
                .filter(column ->
                        column.type() == DataType.Primitive.DATE || column.type() == DataType.Primitive.TIMESTAMP)
                .map(column -> " WHEN %1$s < '0001-01-01' OR %1$s >= '10000-01-01' THEN concat(%2$s, %1$s, %3$s)"
                        .formatted(
                                column.sql(),
                                literal("partitionBy: " + column.name() + " is "),
                                literal(", and other Delta readers take only the years 1 to 9999.")))
                .collect(joining());
        String detail = "CASE" + cases + " END";
        return cases.isEmpty() || context.rejectAsError(rows, detail + " IS NOT NULL", detail) == 0
                ? rows
                : "FROM (" + rows + ") WHERE " + detail + " IS NULL";
    }
}
