package io.silt.internal.sql;

import io.silt.internal.schema.DataType;
import io.silt.internal.schema.DataType.Primitive;
import io.silt.internal.schema.Schema;
import java.util.List;

/** About how many bytes a row has in memory, which its size in a Parquet file does not tell. */
public final class RowSize {
    public static final int VALUE_BYTES = 8;

    private RowSize() {}

    /** An expression over a row with these columns. */
    public static String of(Schema schema) {
        return sum(schema.columns().stream()
                .map(column -> size(column.sql(), column.type(), 0))
                .toList());
    }

    private static String size(String value, DataType type, int depth) {
        if (type instanceof Schema struct) {
            return sum(struct.columns().stream()
                    .map(field -> size("(" + value + ")." + field.sql(), field.type(), depth))
                    .toList());
        }
        if (type instanceof DataType.ArrayOf array) {
            return listSize(value, array.element(), depth);
        }
        if (type instanceof DataType.MapOf map) {
            return "(%s + %s)"
                    .formatted(
                            listSize("map_keys(" + value + ")", map.key(), depth),
                            listSize("map_values(" + value + ")", map.value(), depth));
        }
        if (type == Primitive.STRING || type == Primitive.JSON || type == Primitive.BINARY) {
            return "coalesce(%s + %s(%s), 0)"
                    .formatted(VALUE_BYTES, type == Primitive.BINARY ? "octet_length" : "strlen", value);
        }
        return String.valueOf(VALUE_BYTES);
    }

    private static String listSize(String list, DataType element, int depth) {
        String item = "_silt_item" + depth;
        return "coalesce(list_sum(list_transform(%s, lambda %s: %s))::BIGINT, 0)"
                .formatted(list, item, size(item, element, depth + 1));
    }

    /** In halves, since DuckDB limits how deep an expression may be, and a table may have thousands of columns. */
    private static String sum(List<String> terms) {
        int half = terms.size() / 2;
        return half == 0
                ? terms.stream().findFirst().orElse("0")
                : "(" + sum(terms.subList(0, half)) + " + " + sum(terms.subList(half, terms.size())) + ")";
    }
}
