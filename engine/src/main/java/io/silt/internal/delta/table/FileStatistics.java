package io.silt.internal.delta.table;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.ParquetFile;
import io.silt.internal.util.Json;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns what DuckDB noted while writing a file into Delta's statistics. */
final class FileStatistics {
    private static final int MAX_COLUMNS = 32;
    private static final int MAX_STRING = 64;
    private static final DateTimeFormatter MILLISECONDS =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ROOT);
    private static final Pattern ORDINARY_TIME =
            Pattern.compile("(\\d{4}-\\d\\d-\\d\\d) (\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?)\\+00");

    private FileStatistics() {}

    /** A bound that Delta's JSON cannot state exactly enough is left out, which makes readers open the file. */
    static String of(ParquetFile file, Schema schema) {
        ObjectNode json = Json.object().put("numRecords", file.rows());
        ObjectNode min = json.putObject("minValues");
        ObjectNode max = json.putObject("maxValues");
        ObjectNode nulls = json.putObject("nullCount");
        for (Column column : schema.columns()
                .subList(0, Math.min(MAX_COLUMNS, schema.columns().size()))) {
            Map<String, String> noted = file.statistics().getOrDefault(column.sql(), Map.of());
            Optional.ofNullable(noted.get("null_count"))
                    .ifPresent(count -> nulls.put(column.name(), Long.parseLong(count)));
            JsonNode least = bound(noted.get("min"), column.type(), false);
            JsonNode greatest = bound(noted.get("max"), column.type(), true);
            if (least != null && greatest != null && !"true".equals(noted.get("has_nan"))) {
                min.set(column.name(), least);
                max.set(column.name(), greatest);
            }
        }
        return Json.write(json);
    }

    private static @Nullable JsonNode bound(@Nullable String value, DataType type, boolean upper) {
        if (value == null) {
            return null;
        }
        if (type instanceof DataType.Decimal decimal) {
            // Some readers take JSON numbers for doubles.
            return decimal.precision() <= 15 ? Json.object().numberNode(new BigDecimal(value)) : null;
        }
        if (!(type instanceof DataType.Primitive primitive)) {
            return null;
        }
        return switch (primitive) {
            case BYTE, SHORT, INTEGER, LONG -> Json.object().numberNode(Long.parseLong(value));
            case FLOAT -> isFinite(value) ? Json.object().numberNode((double) Float.parseFloat(value)) : null;
            case DOUBLE -> isFinite(value) ? Json.object().numberNode(Double.parseDouble(value)) : null;
            case STRING, JSON -> string(value, upper);
            case DATE -> value.matches("\\d{4}-\\d\\d-\\d\\d") ? TextNode.valueOf(value) : null;
            case TIMESTAMP -> timestamp(value, upper);
            case BOOLEAN, BINARY -> null;
        };
    }

    private static boolean isFinite(String number) {
        return number.matches("-?\\d.*");
    }

    private static @Nullable JsonNode string(String value, boolean upper) {
        if (value.codePointCount(0, value.length()) <= MAX_STRING) {
            return TextNode.valueOf(value);
        }
        int cut = value.offsetByCodePoints(0, MAX_STRING);
        if (!upper) {
            return TextNode.valueOf(value.substring(0, cut));
        }
        return value.codePointAt(cut) == Character.MAX_CODE_POINT
                ? null
                : TextNode.valueOf(value.substring(0, cut) + Character.toString(Character.MAX_CODE_POINT));
    }

    private static @Nullable JsonNode timestamp(String value, boolean upper) {
        Matcher parts = ORDINARY_TIME.matcher(value);
        if (!parts.matches()) {
            return null;
        }
        // Rounded outwards, since not every reader allows for the cut to milliseconds.
        LocalDateTime time =
                LocalDateTime.parse(parts.group(1) + "T" + parts.group(2)).plusNanos(upper ? 999_000 : 0);
        return time.getYear() > 9999 ? null : TextNode.valueOf(MILLISECONDS.format(time));
    }
}
