package io.silt.internal.operator.process;

import static java.util.Objects.requireNonNull;

import io.silt.Row;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives a value from user code the Java class that it would have after being stored, so that no result depends on whether it was. */
final class DeclaredValues {
    private static final int LAST_YEAR = 9999;

    private DeclaredValues() {}

    static Row of(Map<?, ?> given, Schema schema) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        schema.names().forEach(name -> values.put(name, null));
        given.forEach((name, value) -> {
            Column column = schema.require(String.valueOf(name));
            try {
                values.put(column.name(), of(value, column.type()));
            } catch (ArithmeticException | ClassCastException | NumberFormatException e) {
                throw new IllegalArgumentException(
                        "'%s' is declared as %s, which cannot hold the %s %s"
                                .formatted(
                                        column.name(),
                                        column.type(),
                                        requireNonNull(value).getClass().getSimpleName(),
                                        value),
                        e);
            }
        });
        return Row.of(values);
    }

    private static @Nullable Object of(@Nullable Object value, DataType type) {
        if (value == null) {
            return null;
        }
        if (type instanceof Schema struct) {
            return of(value instanceof Row row ? row.asMap() : (Map<?, ?>) value, struct)
                    .asMap();
        }
        if (type instanceof DataType.ArrayOf array) {
            return ((Collection<?>) value)
                    .stream().map(element -> of(element, array.element())).toList();
        }
        if (type instanceof DataType.MapOf map) {
            Map<Object, @Nullable Object> entries = new LinkedHashMap<>();
            ((Map<?, ?>) value)
                    .forEach((key, entry) -> entries.put(
                            requireNonNull(of(key, map.key()), "a map's key is null"), of(entry, map.value())));
            return Collections.unmodifiableMap(entries);
        }
        if (type instanceof DataType.Decimal decimal) {
            BigDecimal scaled = exact(value).setScale(decimal.scale(), RoundingMode.HALF_UP);
            return checked(scaled, scaled.precision() <= decimal.precision());
        }
        return primitive(value, (DataType.Primitive) type);
    }

    private static Object primitive(Object value, DataType.Primitive type) {
        return switch (type) {
            case BOOLEAN -> (Boolean) value;
            case BYTE -> exact(value).byteValueExact();
            case SHORT -> exact(value).shortValueExact();
            case INTEGER -> exact(value).intValueExact();
            case LONG -> exact(value).longValueExact();
            case FLOAT -> ((Number) value).floatValue();
            case DOUBLE -> ((Number) value).doubleValue();
            case BINARY -> ((byte[]) value).clone();
            case DATE -> checked(value, isStorable((LocalDate) value));
            case TIMESTAMP -> instant((Instant) value);
            default -> value.toString();
        };
    }

    static Instant instant(Instant time) {
        return checked(time.truncatedTo(ChronoUnit.MICROS), isStorable(LocalDate.ofInstant(time, ZoneOffset.UTC)));
    }

    private static boolean isStorable(LocalDate date) {
        return date.getYear() >= 1 && date.getYear() <= LAST_YEAR;
    }

    private static BigDecimal exact(Object number) {
        return new BigDecimal(((Number) number).toString());
    }

    private static <T> T checked(T value, boolean fits) {
        if (!fits) {
            throw new ArithmeticException(value + " is out of range");
        }
        return value;
    }
}
