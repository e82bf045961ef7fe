package io.silt.internal.delta.table;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.literal;
import static io.silt.internal.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import io.silt.internal.delta.protocol.ColumnMapping;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.delta.protocol.TableMetadata;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Session;
import io.silt.internal.util.Json;
import java.util.List;
import java.util.function.UnaryOperator;

/** Tells from partition values and statistics which files cannot hold the rows that are wanted. */
public final class FileBounds {
    private static final int EXACT_DIGITS = 15;

    private FileBounds() {}

    /** In a condition, a value that none of a file's is below; null if unknown. */
    public static String min(Column column) {
        return quote("_silt_min_" + column.name());
    }

    /** In a condition, a value that none of a file's is above; null if unknown. */
    public static String max(Column column) {
        return quote("_silt_max_" + column.name());
    }

    /** In a condition, whether a file may hold a null. */
    public static String mayHoldNull(Column column) {
        return quote("_silt_null_" + column.name());
    }

    /** In a condition, whether a file may hold anything but nulls. */
    public static String mayHoldValue(Column column) {
        return quote("_silt_value_" + column.name());
    }

    /** The files, in their order, for which a condition over the bounds of some top-level columns is not false. */
    public static List<DataFile> select(
            Session session, TableMetadata table, List<DataFile> files, List<Column> columns, String condition) {
        if (files.isEmpty() || columns.isEmpty()) {
            return files;
        }
        ColumnMapping mapping = new ColumnMapping(table);
        try (Session.Scope scope = session.scope()) {
            String loaded = session.load("_silt_index INTEGER, stats VARCHAR, partition_values VARCHAR", rows -> {
                for (int index = 0; index < files.size(); index++) {
                    DataFile file = files.get(index);
                    rows.beginRow()
                            .append(index)
                            .append(file.stats())
                            .append(Json.write(file.partition()))
                            .endRow();
                }
            });
            String bounds = commas(
                    columns, column -> bounds(column, mapping.stored(column).name(), table));
            return session.list(
                    "SELECT _silt_index FROM (SELECT _silt_index, %s FROM %s) WHERE coalesce(%s, true) ORDER BY 1"
                            .formatted(bounds, loaded, condition),
                    row -> files.get(row.getInt(1)));
        }
    }

    /** The files that may hold a row with one of a query's keys. */
    public static List<DataFile> holding(
            Session session, TableMetadata table, List<DataFile> files, Schema keys, String wanted) {
        String matches = keys.columns().stream()
                .map(key ->
                        "CASE WHEN %1$s IS NULL THEN %2$s ELSE %3$s AND coalesce(%4$s <= %1$s, true) AND coalesce(%1$s <= %5$s, true) END"
                                .formatted(key.sql(), mayHoldNull(key), mayHoldValue(key), min(key), max(key)))
                .collect(joining(" AND "));
        return select(session, table, files, keys.columns(), "EXISTS (FROM (" + wanted + ") WHERE " + matches + ")");
    }

    private static String bounds(Column column, String stored, TableMetadata table) {
        String pointer = "/" + stored.replace("~", "~0").replace("/", "~1");
        UnaryOperator<String> statistic = kind -> "json_extract_string(stats, " + literal("/" + kind + pointer) + ")";
        String form = "%s AS " + min(column).replace("%", "%%") + ", %s AS "
                + max(column).replace("%", "%%")
                + ", coalesce(%s, true) AS " + mayHoldNull(column).replace("%", "%%")
                + ", coalesce(%s, true) AS " + mayHoldValue(column).replace("%", "%%");
        if (table.partitionColumns().stream().anyMatch(column.name()::equalsIgnoreCase)) {
            String text = "nullif(json_extract_string(partition_values, " + literal(pointer) + "), '')";
            String value = typed(column.type() == DataType.Primitive.BINARY ? "NULL" : text, column);
            return form.formatted(value, value, text + " IS NULL", text + " IS NOT NULL");
        }
        boolean flat = column.type().isFlat();
        String nulls = "TRY_CAST(" + (flat ? statistic.apply("nullCount") : "NULL") + " AS BIGINT)";
        boolean exact = flat
                && column.type() != DataType.Primitive.BINARY
                && !(column.type() instanceof DataType.Decimal decimal && decimal.precision() > EXACT_DIGITS);
        return form.formatted(
                typed(exact ? statistic.apply("minValues") : "NULL", column),
                upper(typed(exact ? statistic.apply("maxValues") : "NULL", column), column, table),
                nulls + " > 0",
                nulls + " < TRY_CAST(json_extract_string(stats, '/numRecords') AS BIGINT)");
    }

    private static String typed(String text, Column column) {
        return "TRY_CAST(" + text + " AS " + column.type().sql() + ")";
    }

    // Writers cut times to milliseconds and strings to a prefix, and some leave NaN, the greatest number, out.
    private static String upper(String stated, Column column, TableMetadata table) {
        if (!(column.type() instanceof DataType.Primitive type)) {
            return stated;
        }
        return switch (type) {
            case TIMESTAMP -> stated + " + INTERVAL 999 MICROSECONDS";
            case STRING ->
                "CASE WHEN length(%1$s) < 32 THEN %1$s ELSE left(%1$s, 31) || repeat(chr(1114111), 2) END"
                        .formatted(stated);
            case FLOAT, DOUBLE -> table.properties().containsKey(LogKeys.OWNER) ? stated : typed("NULL", column);
            default -> stated;
        };
    }
}
