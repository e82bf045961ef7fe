package io.silt.internal.operator.parse;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.literal;
import static java.util.stream.Collectors.joining;

import io.silt.internal.pipeline.step.EpochUnit;
import io.silt.internal.pipeline.step.ParseSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.DataType.Primitive;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Sql;
import java.time.ZoneOffset;

/**
 * Types JSON values in DuckDB, for the plain spellings only. Whatever it is unsure of does not "fit" here, and is left
 * to {@link RecordTyper}.
 */
final class VectorizedTyper {
    private static final String ISO =
            "[1-8]\\d{3}-\\d\\d-\\d\\d[T ]([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(\\.\\d{1,9})?(Z|[+-](0\\d|1[0-4]):[0-5]\\d)%s";

    private final ParseSpec spec;
    private final Epochs epochs;

    /** For the values in one of the declared columns. */
    VectorizedTyper(ParseSpec spec, Column column) {
        this.spec = spec;
        this.epochs = new Epochs(spec.formats().get(column.name()));
    }

    /** A JSON pointer to a field. */
    static String pointer(String field) {
        return literal("/" + field.replace("~", "~0").replace("/", "~1"));
    }

    /** Whether DuckDB's rounding of long numbers could show in a value of this type. */
    static boolean keepsDigits(DataType type) {
        if (type instanceof Schema struct) {
            return struct.columns().stream().anyMatch(field -> keepsDigits(field.type()));
        }
        if (type instanceof DataType.ArrayOf array) {
            return keepsDigits(array.element());
        }
        return type instanceof DataType.MapOf map
                ? keepsDigits(map.value())
                : type instanceof DataType.Decimal || type == Primitive.JSON;
    }

    /** The typed value of JSON text; null if that is missing, null, or a scalar that does not fit. */
    String value(String json, DataType type, int depth) {
        String item = "_silt_item" + depth;
        if (type instanceof Schema struct) {
            return when(
                    startsWith(json, '{'),
                    "struct_pack("
                            + commas(
                                    struct.columns(),
                                    field -> field.sql() + " := " + value(member(json, field), field.type(), depth))
                            + ")");
        }
        if (type instanceof DataType.ArrayOf array) {
            return when(
                    startsWith(json, '['),
                    "list_transform(%s, lambda %s: %s)"
                            .formatted(items(json, "$[*]"), item, value(item, array.element(), depth + 1)));
        }
        if (type instanceof DataType.MapOf map) {
            return when(
                    startsWith(json, '{') + " AND " + hasUniqueKeys(json),
                    "map(json_keys(%s), list_transform(%s, lambda %s: %s))"
                            .formatted(json, items(json, "$.*"), item, value(item, map.value(), depth + 1)));
        }
        if (type instanceof DataType.Decimal decimal) {
            String fraction = decimal.scale() == 0 ? "" : "(\\.\\d{1," + decimal.scale() + "})?";
            return castIf(json, "\"?-?\\d{1,38}" + fraction + "\"?", type);
        }
        return primitive(json, (Primitive) type);
    }

    /** Like {@link #value}, for the content of a JSON string that has no escapes. */
    String valueOfString(String content, DataType type) {
        if (type == Primitive.STRING) {
            return content;
        }
        return type == Primitive.TIMESTAMP
                ? when(matches(content, isoPattern()), "TRY_CAST(" + content + " AS TIMESTAMPTZ)")
                : value("('\"' || " + content + " || '\"')", type, 0);
    }

    /** Whether {@link #value} holds all that the JSON text says. */
    String fits(String json, DataType type, int depth) {
        String item = "_silt_item" + depth;
        String all = "NOT list_contains(list_transform(%s, lambda " + item + ": %s), false)";
        String check;
        if (type instanceof Schema struct) {
            check = when(
                    startsWith(json, '{'),
                    "%s AND list_has_all([%s], json_keys(%s)) AND %s"
                            .formatted(
                                    hasUniqueKeys(json),
                                    commas(struct.names(), Sql::literal),
                                    json,
                                    struct.columns().stream()
                                            .map(field -> fits(member(json, field), field.type(), depth))
                                            .collect(joining(" AND "))));
        } else if (type instanceof DataType.ArrayOf array) {
            check = when(
                    startsWith(json, '['), all.formatted(items(json, "$[*]"), fits(item, array.element(), depth + 1)));
        } else if (type instanceof DataType.MapOf map) {
            check = when(
                    startsWith(json, '{'),
                    hasUniqueKeys(json) + " AND "
                            + all.formatted(items(json, "$.*"), fits(item, map.value(), depth + 1)));
        } else {
            check = value(json, type, depth) + " IS NOT NULL";
        }
        return orAbsent(json, "coalesce(" + check + ", false)");
    }

    static String orAbsent(String json, String check) {
        return "(%s OR coalesce(%s = 'null', true))".formatted(check, json);
    }

    private String primitive(String json, Primitive type) {
        return switch (type) {
            case JSON -> "nullif(" + json + ", 'null')";
            // DuckDB respells other numbers: 1.10 as 1.1.
            case STRING -> """
                    CASE WHEN starts_with(%1$s, '"') THEN json_extract_string(%1$s, '$')
                    WHEN regexp_full_match(%1$s, 'true|false|0|-?[1-9]\\d*') THEN %1$s END""".formatted(json);
            case BOOLEAN -> "CASE " + json + " WHEN 'true' THEN true WHEN 'false' THEN false END";
            case BYTE, SHORT, INTEGER, LONG ->
                "CASE WHEN NOT contains(%1$s, '.') AND NOT contains(%1$s, 'e') AND NOT starts_with(%1$s, '\"') THEN TRY_CAST(%1$s AS %2$s) ELSE %3$s END"
                        .formatted(json, type.sql(), castIf(json, "\"-?\\d+\"", type));
            case FLOAT -> floating(json, type, 1L << 24);
            case DOUBLE -> floating(json, type, 1L << 53);
            case DATE -> date(json);
            case TIMESTAMP -> timestamp(json);
            case BINARY ->
                when(
                        matches(json, "\"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?\""),
                        "from_base64(" + json + "[2:-2])");
        };
    }

    private static String floating(String json, Primitive type, long exactBelow) {
        return "CASE WHEN abs(TRY_CAST(%1$s AS %2$s)) < %3$s THEN CAST(%1$s AS %2$s) ELSE %4$s END"
                .formatted(json, type.sql(), exactBelow, castIf(json, "\"-?\\d{1,7}(\\.\\d{1,30})?\"", type));
    }

    private String timestamp(String json) {
        String iso = when(
                matches(json, '"' + isoPattern() + '"'),
                "TRY_CAST(substr(%1$s, 2, strlen(%1$s) - 2) AS TIMESTAMPTZ)".formatted(json));
        return spec.timestampFormat() != null && epochs.unit() == null
                ? iso
                : "CASE WHEN %s THEN %s ELSE %s END".formatted(startsWith(json, '"'), iso, epoch(json));
    }

    private String epoch(String json) {
        return when(matches(json, "\\d{1,19}"), epochs.sql("TRY_CAST(" + json + " AS BIGINT)"));
    }

    private String date(String json) {
        String iso = spec.timestampFormat() == null
                ? castIf(json, "\"[1-9]\\d{3}-\\d\\d-\\d\\d\"", Primitive.DATE)
                : "NULL::DATE";
        return epochs.unit() == EpochUnit.DAYS ? "coalesce(%s, CAST(%s AS DATE))".formatted(iso, epoch(json)) : iso;
    }

    private String isoPattern() {
        boolean zoneOptional =
                spec.timestampFormat() == null && spec.timeZone().normalized().equals(ZoneOffset.UTC);
        return ISO.formatted(zoneOptional ? "?" : "");
    }

    private static String castIf(String json, String pattern, DataType type) {
        return when(matches(json, pattern), "TRY_CAST(replace(%s, '\"', '') AS %s)".formatted(json, type.sql()));
    }

    private static String matches(String json, String pattern) {
        return "regexp_full_match(" + json + ", " + literal(pattern) + ")";
    }

    private static String when(String condition, String value) {
        return "CASE WHEN " + condition + " THEN " + value + " END";
    }

    private static String startsWith(String json, char first) {
        return "starts_with(" + json + ", '" + first + "')";
    }

    private static String member(String json, Column field) {
        return "(json_extract(" + json + ", " + pointer(field.name()) + ")::VARCHAR)";
    }

    private static String items(String json, String path) {
        return "list_transform(json_extract(" + json + ", '" + path + "'), lambda _silt_json: _silt_json::VARCHAR)";
    }

    private static String hasUniqueKeys(String json) {
        return "list_unique(json_keys(%1$s)) = len(json_keys(%1$s))".formatted(json);
    }
}
