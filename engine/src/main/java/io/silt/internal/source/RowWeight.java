package io.silt.internal.source;

import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.DataType.Primitive;
import io.silt.internal.schema.Schema;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How many of a batch's bytes a row uses up: its uncompressed size, and more for a large body that is to be parsed.
 * DuckDB parses 2,048 bodies at a time, and keeps many copies of them meanwhile that its memory limit does not cover.
 *
 * @param parsedValues the values that {@code parse} makes of each record, present or not; 0 if nothing is parsed
 */
public record RowWeight(int parsedValues) {
    public static final RowWeight UNPARSED = new RowWeight(0);

    private static final int VALUE_BYTES = 8;
    // A body counts once for each of these that it fills, up to the most copies.
    private static final int SMALL_BODY = 512;
    private static final int MOST_COPIES = 16;
    // With fewer, even empty records give no more than their copies count for.
    private static final int MANY_VALUES = 32;
    // Where gzip's trailer tells of the last member only, or is wrong.
    private static final int LEAST_EXPANSION = 8;

    public static RowWeight parsing(Schema columns) {
        return new RowWeight(values(columns));
    }

    private static int values(DataType type) {
        return type instanceof Schema struct
                ? struct.columns().stream()
                        .mapToInt(field -> values(field.type()))
                        .sum()
                : 1;
    }

    /** The weight of a body. {@link #sql} gives the same. */
    long of(byte[] body) {
        if (parsedValues == 0) {
            return body.length;
        }
        long size = body.length;
        if (size > Integer.BYTES && body[0] == 0x1f && body[1] == (byte) 0x8b) {
            int stated = ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN).getInt(body.length - Integer.BYTES);
            size = Math.max(LEAST_EXPANSION * size, Integer.toUnsignedLong(stated));
        }
        long records = parsedValues < MANY_VALUES
                ? 1
                : IntStream.range(0, body.length).filter(i -> body[i] == '{').count();
        return Math.max(
                size * Math.max(1, Math.min(MOST_COPIES, size / SMALL_BODY)), records * parsedValues * VALUE_BYTES);
    }

    /** An expression for the weight of a row with these columns. */
    String sql(Schema schema) {
        return sum(schema.columns().stream()
                .map(column -> parsedValues > 0 && column.name().equalsIgnoreCase(RawTables.BODY)
                        ? parsed(column)
                        : size(column.sql(), column.type(), 0))
                .toList());
    }

    private String parsed(Column body) {
        boolean binary = body.type() == Primitive.BINARY;
        String size = binary ? unpackedSize(body.sql()) : size(body.sql(), body.type(), 0);
        String records = parsedValues < MANY_VALUES
                ? "1"
                : "strlen(%1$s) - strlen(replace(%1$s, '{', ''))"
                        .formatted(binary ? "try(decode(" + body.sql() + "))" : body.sql());
        return "greatest(%1$s * greatest(1, least(%2$s, %1$s // %3$s)), (%4$s) * %5$s)"
                .formatted(size, MOST_COPIES, SMALL_BODY, records, parsedValues * VALUE_BYTES);
    }

    private static String unpackedSize(String body) {
        return """
                coalesce(CASE WHEN %1$s > '\\x1F\\x8B'::BLOB AND %1$s < '\\x1F\\x8C'::BLOB AND octet_length(%1$s) > 4
                    THEN greatest(%2$s * octet_length(%1$s), ('0x' || hex(%1$s[-1:] || %1$s[-2:-2] || %1$s[-3:-3] || %1$s[-4:-4]))::BIGINT)
                    ELSE octet_length(%1$s) END, 0)""".formatted(body, LEAST_EXPANSION);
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
