package io.silt.internal.operator;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.literal;
import static java.util.stream.Collectors.joining;

import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import java.util.List;
import java.util.stream.Stream;

/** Fits the values of a table's partition columns to what Delta can store. */
public record PartitionValues(List<String> partitionBy) {
    private Stream<Column> among(List<Column> columns) {
        return columns.stream().filter(column -> partitionBy.stream().anyMatch(column.name()::equalsIgnoreCase));
    }

    /** Rejects the rows with a value that other Delta readers cannot parse. One would make the whole table unreadable. */
    public String withoutUnreadable(String rows, List<Column> columns, OperatorContext context) {
        String cases = among(columns)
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

    /** Delta stores an empty partition value as null, so for an operator with keys the two must be one from the start. */
    public String asStored(String rows, Schema schema) {
        List<Column> texts = among(schema.columns())
                .filter(column -> column.type() == DataType.Primitive.STRING)
                .toList();
        return texts.isEmpty()
                ? rows
                : "SELECT * REPLACE (%s) FROM (%s)"
                        .formatted(commas(texts, column -> "nullif(%1$s, '') AS %1$s".formatted(column.sql())), rows);
    }
}
