package io.silt.internal.ingest.eventhubs;

import static java.util.Objects.requireNonNull;

import com.azure.core.amqp.exception.AmqpErrorCondition;
import com.azure.core.amqp.exception.AmqpException;
import com.azure.messaging.eventhubs.EventData;
import com.azure.messaging.eventhubs.EventDataBatch;
import com.azure.messaging.eventhubs.EventHubClientBuilder;
import com.azure.messaging.eventhubs.EventHubProducerAsyncClient;
import com.azure.messaging.eventhubs.PartitionProperties;
import io.silt.SiltException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** Sends events in batches, one after another, which the hub spreads over its partitions. Not thread-safe. */
public final class HubPublisher implements AutoCloseable {
    // Small enough to reach several partitions, and to stay within a second of one throughput unit.
    private static final int BATCH_EVENTS = 500;
    // Only a batch that the hub turned away is sent again: after any other failure it may have been enqueued.
    private static final Retry WHILE_THROTTLED = Retry.fixedDelay(15, Duration.ofSeconds(4))
            .filter(failure -> HubFailures.condition(failure) == AmqpErrorCondition.SERVER_BUSY_ERROR);

    private final HubFailures failures;
    private final EventHubProducerAsyncClient client;
    private @Nullable EventDataBatch batch;
    private long sent;

    public HubPublisher(HubConnection connection) {
        this.failures = connection.failures();
        this.client = connection.configure(new EventHubClientBuilder()).buildAsyncProducerClient();
    }

    /** When the hub last got an event; long ago if it never has. */
    public Instant lastEnqueued() {
        return requireNonNull(await(client.getPartitionIds()
                .concatMap(client::getPartitionProperties)
                .map(PartitionProperties::getLastEnqueuedTime)
                .reduce(Instant.EPOCH, (a, b) -> a.isAfter(b) ? a : b)));
    }

    /** Queues an event, which is sent by {@link #flush} at the latest. */
    public void add(byte[] body) {
        if (!tryAdd(new EventData(body))) {
            throw new SiltException("Event %s has %s bytes, and the hub takes %s with headers. Split it."
                    .formatted(sent + 1, body.length, requireNonNull(batch).getMaxSizeInBytes()));
        }
    }

    /** Like {@link #add(byte[])}, with an id, as the message's own and as a property. False if it is too large. */
    public boolean tryAdd(byte[] body, String property, String id) {
        EventData event = new EventData(body).setMessageId(id).setContentType("application/json");
        event.getProperties().put(property, id);
        return tryAdd(event);
    }

    private boolean tryAdd(EventData event) {
        if (batch != null && batch.getCount() < BATCH_EVENTS && fits(batch, event)) {
            return true;
        }
        flush();
        batch = requireNonNull(await(client.createBatch()));
        return fits(batch, event);
    }

    private boolean fits(EventDataBatch into, EventData event) {
        try {
            return into.tryAdd(event);
        } catch (AmqpException e) {
            if (e.getErrorCondition() != AmqpErrorCondition.LINK_PAYLOAD_SIZE_EXCEEDED) {
                throw failures.explain("send to", "Sender", e);
            }
            return false;
        }
    }

    public void flush() {
        EventDataBatch full = batch;
        batch = null;
        if (full != null && full.getCount() > 0) {
            await(Mono.defer(() -> client.send(full)));
            sent += full.getCount();
        }
    }

    /** How many events the hub has confirmed. */
    public long sent() {
        return sent;
    }

    private <T> @Nullable T await(Mono<T> operation) {
        try {
            return operation
                    .timeout(HubConnection.PATIENCE)
                    .retryWhen(WHILE_THROTTLED)
                    .block();
        } catch (RuntimeException e) {
            throw failures.explain("send to", "Sender", e);
        }
    }

    @Override
    public void close() {
        client.close();
    }
}
