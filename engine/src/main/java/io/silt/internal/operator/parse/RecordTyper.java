package io.silt.internal.operator.parse;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.silt.internal.pipeline.step.ParseSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.DataType.Primitive;
import io.silt.internal.schema.Schema;
import io.silt.internal.util.Json;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Gives a JSON record its declared types, whatever its shape. This is the definition of parsing; {@link VectorizedTyper}
 * does the same in DuckDB for the records that need no thought.
 */
final class RecordTyper {
    private static final Pattern NUMBER =
            Pattern.compile("[+-]?(\\d{1,400}(\\.\\d{0,400})?|\\.\\d{1,400})([eE][+-]?\\d{1,3})?");
    private static final Pattern INTEGER = Pattern.compile("[+-]?\\d+");
    private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

    /**
     * A value as far as it fits its type.
     *
     * @param rest the JSON of what does not, or is in doubt; null if there is none
     */
    record Typed(@Nullable Object value, @Nullable String rest) {}

    private final Timestamps timestamps;

    RecordTyper(Timestamps timestamps) {
        this.timestamps = timestamps;
    }

    /** Types whole records, each column with its own format. */
    static Function<JsonValue, Typed> ofRecords(ParseSpec spec) {
        Map<String, RecordTyper> typers = new HashMap<>();
        for (String column : spec.columns().names()) {
            typers.put(
                    column,
                    new RecordTyper(new Timestamps(
                            spec.timeZone(),
                            spec.timestampFormat(),
                            spec.formats().get(column))));
        }
        return record -> struct(record, spec.columns(), column -> requireNonNull(typers.get(column.name())));
    }

    Typed type(JsonValue json, DataType type) {
        if (json.isNull()) {
            return new Typed(null, null);
        }
        if (type instanceof Schema struct) {
            return json.isObject() ? struct(json, struct, field -> this) : misfit(json);
        }
        if (type instanceof DataType.ArrayOf array) {
            return json.isArray() ? array(json, array) : misfit(json);
        }
        if (type instanceof DataType.MapOf map) {
            return json.isObject() ? map(json, map) : misfit(json);
        }
        Optional<?> value =
                type instanceof DataType.Decimal decimal ? decimal(json, decimal) : primitive(json, (Primitive) type);
        if (value.orElse(null) instanceof Timestamps.Reading reading) {
            return new Typed(reading.time(), reading.doubtful() ? json.text() : null);
        }
        return value.isPresent() ? new Typed(value.get(), null) : misfit(json);
    }

    private static Typed misfit(JsonValue json) {
        return new Typed(null, json.text());
    }

    private static Typed struct(JsonValue json, Schema struct, Function<Column, RecordTyper> typers) {
        List<@Nullable String> rests = new ArrayList<>();
        json.members().forEach(member -> rests.add(member.getValue().text()));
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        for (Column field : struct.columns()) {
            int index = json.indexOf(field.name());
            if (index >= 0) {
                Typed typed = typers.apply(field).type(json.members().get(index).getValue(), field.type());
                values.put(field.name(), typed.value());
                rests.set(index, typed.rest());
            }
        }
        StringJoiner rest = new StringJoiner(",", "{", "}").setEmptyValue("");
        for (int i = 0; i < rests.size(); i++) {
            if (rests.get(i) != null) {
                rest.add(key(json.members().get(i).getKey()) + ":" + rests.get(i));
            }
        }
        return new Typed(values, rest.length() == 0 ? null : rest.toString());
    }

    // Half a surrogate pair can only be stored as the escape that it came in.
    private static String key(String name) {
        return Json.write(name)
                .codePoints()
                .mapToObj(c -> Character.getType(c) == Character.SURROGATE
                        ? "\\u" + Integer.toHexString(c)
                        : Character.toString(c))
                .collect(joining());
    }

    /** An array or a map that has a misfit keeps what fits, and is rescued whole, as its positions matter. */
    private Typed array(JsonValue json, DataType.ArrayOf array) {
        List<Typed> elements = json.elements().stream()
                .map(element -> type(element, array.element()))
                .toList();
        return new Typed(
                elements.stream().map(Typed::value).toList(),
                elements.stream().anyMatch(element -> element.rest() != null) ? json.text() : null);
    }

    private Typed map(JsonValue json, DataType.MapOf map) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        boolean fits = true;
        for (Map.Entry<String, JsonValue> member : json.members()) {
            if (values.containsKey(member.getKey()) || !isUnicode(member.getKey())) {
                return misfit(json);
            }
            Typed typed = type(member.getValue(), map.value());
            values.put(member.getKey(), typed.value());
            fits &= typed.rest() == null;
        }
        return new Typed(values, fits ? null : json.text());
    }

    private Optional<?> primitive(JsonValue json, Primitive type) {
        String text = json.scalar().strip();
        return switch (type) {
            case JSON -> Optional.of(json.text());
            case STRING ->
                Optional.of(json.isString() ? json.scalar() : json.text()).filter(RecordTyper::isUnicode);
            case BOOLEAN -> bool(text);
            case BYTE -> integer(json, Byte.SIZE);
            case SHORT -> integer(json, Short.SIZE);
            case INTEGER -> integer(json, Integer.SIZE);
            case LONG -> integer(json, Long.SIZE);
            case FLOAT -> floating(json, BigDecimal::floatValue);
            case DOUBLE -> floating(json, BigDecimal::doubleValue);
            case BINARY -> json.isString() ? base64(text) : Optional.empty();
            case DATE -> timestamps.date(text);
            case TIMESTAMP -> timestamps.instant(text, json.isString());
        };
    }

    private static boolean isUnicode(String text) {
        return text.codePoints().noneMatch(c -> Character.getType(c) == Character.SURROGATE);
    }

    private static Optional<Boolean> bool(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "1" -> Optional.of(true);
            case "false", "0" -> Optional.of(false);
            default -> Optional.empty();
        };
    }

    private static Optional<BigDecimal> number(JsonValue json) {
        return Optional.of(json.scalar().strip())
                .filter(NUMBER.asMatchPredicate())
                .map(BigDecimal::new);
    }

    private static Optional<BigInteger> integer(JsonValue json, int bits) {
        return number(json)
                .filter(number -> number.stripTrailingZeros().scale() <= 0)
                .map(BigDecimal::toBigInteger)
                .filter(whole -> whole.bitLength() < bits);
    }

    private static Optional<BigDecimal> decimal(JsonValue json, DataType.Decimal type) {
        return number(json)
                .filter(number -> number.stripTrailingZeros().scale() <= type.scale())
                .map(number -> number.setScale(type.scale(), RoundingMode.UNNECESSARY))
                .filter(number -> number.precision() <= type.precision());
    }

    /** A fraction is expected to round; a whole number that would is probably an id, and does not fit. */
    private static Optional<?> floating(JsonValue json, Function<BigDecimal, Number> round) {
        String text = json.scalar().strip();
        if (NOT_FINITE.contains(text)) {
            return Optional.of(text);
        }
        return number(json).flatMap(exact -> {
            double rounded = round.apply(exact).doubleValue();
            boolean fits = Double.isFinite(rounded)
                    && (!INTEGER.matcher(text).matches() || new BigDecimal(rounded).compareTo(exact) == 0);
            return fits ? Optional.of(text.startsWith("-") ? -Math.abs(rounded) : rounded) : Optional.empty();
        });
    }

    private static Optional<byte[]> base64(String text) {
        try {
            return Optional.of(Base64.getDecoder().decode(text));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
