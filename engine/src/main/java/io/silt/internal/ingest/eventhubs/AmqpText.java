package io.silt.internal.ingest.eventhubs;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.ingest.hub.PropertyJson;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.qpid.proton.amqp.Binary;
import org.apache.qpid.proton.amqp.Decimal128;
import org.apache.qpid.proton.amqp.Decimal32;
import org.apache.qpid.proton.amqp.Decimal64;
import org.apache.qpid.proton.amqp.DescribedType;
import org.jspecify.annotations.Nullable;

/** Writes AMQP values as the text that they have after the Functions host has put them into JSON. */
final class AmqpText {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
    private static final Instant FIRST_TICK = Instant.parse("0001-01-01T00:00:00Z");
    private static final long TICKS_PER_SECOND = 10_000_000;

    private AmqpText() {}

    static @Nullable String of(@Nullable Object value) {
        if (value instanceof String text) {
            return text;
        }
        return PropertyJson.text(json(value));
    }

    static byte[] bytes(Binary binary) {
        return Arrays.copyOfRange(
                binary.getArray(), binary.getArrayOffset(), binary.getArrayOffset() + binary.getLength());
    }

    private static JsonNode json(@Nullable Object value) {
        if (value == null) {
            return JSON.nullNode();
        }
        if (value instanceof Boolean flag) {
            return JSON.booleanNode(flag);
        }
        if (value instanceof Number number) {
            return number(number);
        }
        if (value instanceof DescribedType described) {
            return described(described);
        }
        if (value instanceof Map<?, ?> map) {
            ObjectNode object = JSON.objectNode();
            map.forEach((key, each) -> object.set(String.valueOf(of(key)), json(each)));
            return object;
        }
        if (value instanceof List<?> list) {
            ArrayNode array = JSON.arrayNode();
            list.forEach(each -> array.add(json(each)));
            return array;
        }
        if (value.getClass().isArray()) {
            return json(IntStream.range(0, Array.getLength(value))
                    .mapToObj(index -> Array.get(value, index))
                    .toList());
        }
        return JSON.textNode(scalar(value));
    }

    private static JsonNode number(Number number) {
        if (number instanceof Float || number instanceof Double) {
            // Through its digits, or the float 0.1 would become 0.10000000149011612.
            return JSON.numberNode(Double.parseDouble(number.toString()));
        }
        // Proton cannot decode decimals, so their bits are kept.
        if (number instanceof Decimal32 decimal) {
            return JSON.textNode("decimal32:%08x".formatted(decimal.getBits()));
        }
        if (number instanceof Decimal64 decimal) {
            return JSON.textNode("decimal64:%016x".formatted(decimal.getBits()));
        }
        if (number instanceof Decimal128 decimal) {
            return JSON.textNode("decimal128:%016x%016x"
                    .formatted(decimal.getMostSignificantBits(), decimal.getLeastSignificantBits()));
        }
        return JSON.numberNode(new BigInteger(number.toString()));
    }

    private static JsonNode described(DescribedType type) {
        if ("com.microsoft:datetime-offset".equals(String.valueOf(type.getDescriptor()))
                && type.getDescribed() instanceof Long ticks) {
            return json(FIRST_TICK
                    .plusSeconds(ticks / TICKS_PER_SECOND)
                    .plusNanos(ticks % TICKS_PER_SECOND * 100)
                    .atOffset(ZoneOffset.UTC));
        }
        return json(type.getDescribed());
    }

    private static String scalar(Object value) {
        if (value instanceof Binary binary) {
            return Base64.getEncoder().encodeToString(bytes(binary));
        }
        if (value instanceof Date date) {
            return withoutZone(date.toInstant()) + "Z";
        }
        return value instanceof OffsetDateTime time ? withoutZone(time.toInstant()) + "+00:00" : value.toString();
    }

    private static String withoutZone(Instant time) {
        return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time.atOffset(ZoneOffset.UTC));
    }
}
