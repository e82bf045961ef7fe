package io.silt.internal.ingest.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.silt.internal.ingest.hub.HubEvent;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Puts a record into Bronze's columns. What they cannot hold exactly goes into the system properties. */
final class KafkaEvents {
    // About what the objects around an event's or a header's bytes take.
    private static final int OVERHEAD = 100;

    private KafkaEvents() {}

    static HubEvent of(ConsumerRecord<byte[], byte[]> record) {
        Map<String, @Nullable String> system = new LinkedHashMap<>();
        system.put(
                "kafka.timestamp",
                record.timestamp() == ConsumerRecord.NO_TIMESTAMP ? null : Long.toString(record.timestamp()));
        system.put("kafka.timestampType", record.timestampType().toString());
        String key = text(record.key());
        if (key == null && record.key() != null) {
            system.put("kafka.key", base64(record.key()));
        }
        Map<String, @Nullable String> properties = new LinkedHashMap<>();
        boolean exact = true;
        for (Header header : record.headers()) {
            String value = text(header.value());
            exact &= !properties.containsKey(header.key()) && (value != null || header.value() == null);
            properties.put(header.key(), value);
        }
        if (!exact) {
            ArrayNode all = JsonNodeFactory.instance.arrayNode();
            record.headers()
                    .forEach(header -> all.addObject().put("key", header.key()).put("value", base64(header.value())));
            system.put("kafka.headers", all.toString());
        }
        return new HubEvent(
                record.offset(),
                Long.toString(record.offset()),
                Instant.ofEpochMilli(Math.max(0, record.timestamp())),
                record.value(),
                key,
                properties,
                system);
    }

    /** About how much memory a record takes. */
    static long weigh(ConsumerRecord<byte[], byte[]> record) {
        long bytes = (long) OVERHEAD + length(record.key()) + length(record.value());
        for (Header header : record.headers()) {
            bytes += (long) OVERHEAD + header.key().length() + length(header.value());
        }
        return bytes;
    }

    private static int length(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
    }

    /** Null unless the bytes are UTF-8. */
    private static @Nullable String text(byte @Nullable [] bytes) {
        if (bytes == null) {
            return null;
        }
        String text = new String(bytes, UTF_8);
        return Arrays.equals(text.getBytes(UTF_8), bytes) ? text : null;
    }

    private static @Nullable String base64(byte @Nullable [] bytes) {
        return bytes == null ? null : Base64.getEncoder().encodeToString(bytes);
    }
}
