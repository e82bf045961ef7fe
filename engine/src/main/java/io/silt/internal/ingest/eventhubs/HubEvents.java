package io.silt.internal.ingest.eventhubs;

import com.azure.core.amqp.models.AmqpMessageProperties;
import com.azure.messaging.eventhubs.EventData;
import io.silt.internal.ingest.hub.HubEvent;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.qpid.proton.amqp.Binary;
import org.jspecify.annotations.Nullable;

/** Makes of the SDK's events the same as the trigger makes of the host's. */
final class HubEvents {
    private HubEvents() {}

    static HubEvent from(EventData event) {
        Map<String, @Nullable String> properties = new LinkedHashMap<>();
        event.getProperties().forEach((key, value) -> properties.put(key, AmqpText.of(value)));
        String offset = event.getOffsetString();
        return new HubEvent(
                event.getSequenceNumber(),
                "-1".equals(offset) ? null : offset,
                event.getEnqueuedTime(),
                event.getBody(),
                event.getPartitionKey(),
                properties,
                systemProperties(event));
    }

    // The SDK's own view of these gives the content encoding as the expiry time.
    private static Map<String, @Nullable String> systemProperties(EventData event) {
        Map<String, @Nullable String> system = new LinkedHashMap<>();
        AmqpMessageProperties standard = event.getRawAmqpMessage().getProperties();
        byte[] user = standard.getUserId();
        putPresent(system, "message-id", standard.getMessageId());
        putPresent(system, "user-id", user == null || user.length == 0 ? null : new Binary(user));
        putPresent(system, "to", standard.getTo());
        putPresent(system, "subject", standard.getSubject());
        putPresent(system, "reply-to", standard.getReplyTo());
        putPresent(system, "correlation-id", standard.getCorrelationId());
        putPresent(system, "content-type", standard.getContentType());
        putPresent(system, "content-encoding", standard.getContentEncoding());
        putPresent(system, "absolute-expiry-time", standard.getAbsoluteExpiryTime());
        putPresent(system, "creation-time", standard.getCreationTime());
        putPresent(system, "group-id", standard.getGroupId());
        putPresent(system, "group-sequence", standard.getGroupSequence());
        putPresent(system, "reply-to-group-id", standard.getReplyToGroupId());
        event.getRawAmqpMessage().getMessageAnnotations().forEach((key, value) -> {
            if (key.equals(HubEvent.PUBLISHER) || !HubEvent.COLUMN_PROPERTIES.contains(key)) {
                system.put(key, AmqpText.of(value));
            }
        });
        return system;
    }

    private static void putPresent(Map<String, @Nullable String> texts, String key, @Nullable Object value) {
        if (value != null) {
            texts.put(key, AmqpText.of(value));
        }
    }
}
