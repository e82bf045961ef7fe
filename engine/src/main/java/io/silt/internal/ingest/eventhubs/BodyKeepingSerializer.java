package io.silt.internal.ingest.eventhubs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.azure.core.amqp.implementation.MessageSerializer;
import com.azure.messaging.eventhubs.EventHubConsumerAsyncClient;
import io.silt.SiltException;
import java.lang.reflect.Field;
import java.util.List;
import org.apache.qpid.proton.amqp.Binary;
import org.apache.qpid.proton.amqp.messaging.AmqpSequence;
import org.apache.qpid.proton.amqp.messaging.AmqpValue;
import org.apache.qpid.proton.amqp.messaging.Data;
import org.apache.qpid.proton.message.Message;
import org.jspecify.annotations.Nullable;

/**
 * Turns AMQP value and sequence bodies into bytes before the SDK sees them. It would replace them with an empty body,
 * and no public API tells that it did.
 */
final class BodyKeepingSerializer implements MessageSerializer {
    private final MessageSerializer sdk;

    private BodyKeepingSerializer(MessageSerializer sdk) {
        this.sdk = sdk;
    }

    static EventHubConsumerAsyncClient installIn(EventHubConsumerAsyncClient client) {
        try {
            Field field = EventHubConsumerAsyncClient.class.getDeclaredField("messageSerializer");
            field.setAccessible(true);
            field.set(client, new BodyKeepingSerializer((MessageSerializer) field.get(client)));
            return client;
        } catch (ReflectiveOperationException | RuntimeException e) {
            client.close();
            throw new SiltException(
                    "This Event Hubs SDK would drop some event bodies. Put the version that Silt comes with on the class path.",
                    e);
        }
    }

    @Override
    public <T> T deserialize(Message message, Class<T> type) {
        if (message.getBody() instanceof AmqpValue value) {
            message.setBody(data(value.getValue()));
        } else if (message.getBody() instanceof AmqpSequence sequence) {
            message.setBody(data(sequence.getValue()));
        }
        return sdk.deserialize(message, type);
    }

    private static Data data(@Nullable Object value) {
        return new Data(new Binary(
                value instanceof Binary binary
                        ? AmqpText.bytes(binary)
                        : requireNonNullElse(AmqpText.of(value), "").getBytes(UTF_8)));
    }

    @Override
    public <T> List<T> deserializeList(Message message, Class<T> type) {
        return List.of(deserialize(message, type));
    }

    @Override
    public <T> Message serialize(T object) {
        return sdk.serialize(object);
    }

    @Override
    public int getSize(Message message) {
        return sdk.getSize(message);
    }
}
