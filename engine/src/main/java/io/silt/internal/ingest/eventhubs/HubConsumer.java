package io.silt.internal.ingest.eventhubs;

import static java.util.Objects.requireNonNull;

import com.azure.core.amqp.exception.AmqpErrorCondition;
import com.azure.messaging.eventhubs.EventHubClientBuilder;
import com.azure.messaging.eventhubs.EventHubConsumerAsyncClient;
import com.azure.messaging.eventhubs.EventHubProperties;
import com.azure.messaging.eventhubs.PartitionProperties;
import com.azure.messaging.eventhubs.models.EventPosition;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Asks and reads a hub over one connection, which is replaced when it fails. */
final class HubConsumer implements Hub {
    private static final int PREFETCH = 500;
    // One thread decodes a connection's events, so beyond a few, readers only queue and run out of time.
    private static final int CONCURRENT_READS = 4;
    private static final int ATTEMPTS = 3;
    private static final Duration PAUSE = Duration.ofMillis(250);

    private final HubConnection connection;
    private final Semaphore turns = new Semaphore(CONCURRENT_READS, true);
    private @Nullable EventHubConsumerAsyncClient client;
    private boolean closed;

    HubConsumer(HubConnection connection) {
        this.connection = connection;
    }

    @Override
    public Description describe() {
        EventHubProperties hub =
                ask("ask", (consumer, limit) -> consumer.getEventHubProperties().timeout(limit));
        return new Description(
                hub.getCreatedAt(), hub.getPartitionIds().stream().toList());
    }

    @Override
    public Extent extent(String partition) {
        PartitionProperties found = ask(
                "ask about partition " + partition + " of",
                (consumer, limit) -> consumer.getPartitionProperties(partition).timeout(limit));
        long last = found.getLastEnqueuedSequenceNumber();
        long first = found.isEmpty() ? last + 1 : Math.max(0, found.getBeginningSequenceNumber());
        return new Extent(first, last, found.getLastEnqueuedTime());
    }

    @Override
    public List<HubEvent> read(String partition, Range range) {
        turns.acquireUninterruptibly();
        try {
            return receive(partition, range);
        } finally {
            turns.release();
        }
    }

    private List<HubEvent> receive(String partition, Range range) {
        Instant notBefore = range.notBefore();
        // A position in time is exclusive.
        EventPosition start = notBefore == null
                ? EventPosition.fromSequenceNumber(range.first(), true)
                : EventPosition.fromEnqueuedTime(notBefore.minusMillis(1));
        return ask("read partition %s, from event %s, of".formatted(partition, range.first()), (consumer, limit) -> {
            RangeCollector collector = new RangeCollector(range);
            return consumer.receiveFromPartition(partition, start)
                    .takeUntil(event -> collector.isFullAfter(HubEvents.from(event.getData())))
                    .then()
                    .timeout(limit)
                    // What came before a failure has no gaps. If the failure lasts, the next read reports it.
                    .onErrorComplete(failure -> !collector.events().isEmpty())
                    .then(Mono.fromSupplier(collector::events))
                    .filter(events -> !events.isEmpty())
                    .switchIfEmpty(Mono.error(() -> new IllegalStateException("it ended the link before any event")));
        });
    }

    private <T> T ask(String action, BiFunction<EventHubConsumerAsyncClient, Duration, Mono<T>> question) {
        EventHubConsumerAsyncClient used = client();
        long deadline = System.nanoTime() + HubConnection.PATIENCE.toNanos();
        for (int attempt = 1; ; attempt++) {
            try {
                Mono<T> answer = question.apply(used, Duration.ofNanos(Math.max(1, deadline - System.nanoTime())));
                return requireNonNull((attempt == 1 ? answer : answer.delaySubscription(PAUSE)).block());
            } catch (RuntimeException e) {
                AmqpErrorCondition condition = HubFailures.condition(e);
                // Being shut out of a group says nothing against the connection, which others may be using.
                if (condition != AmqpErrorCondition.LINK_STOLEN) {
                    discard(used);
                }
                if (attempt == ATTEMPTS
                        || isLasting(condition)
                        || deadline - System.nanoTime() < PAUSE.toNanos()
                        || Thread.currentThread().isInterrupted()) {
                    throw connection.failures().explain(action, "Receiver", e);
                }
                used = client();
            }
        }
    }

    private static boolean isLasting(@Nullable AmqpErrorCondition condition) {
        return condition == AmqpErrorCondition.LINK_STOLEN
                || condition == AmqpErrorCondition.NOT_FOUND
                || condition == AmqpErrorCondition.UNAUTHORIZED_ACCESS;
    }

    private synchronized EventHubConsumerAsyncClient client() {
        if (closed) {
            throw AzureHub.closedFailure();
        }
        if (client == null) {
            client = BodyKeepingSerializer.installIn(connection
                    .configure(new EventHubClientBuilder())
                    .prefetchCount(PREFETCH)
                    .buildAsyncConsumerClient());
        }
        return client;
    }

    private synchronized void discard(EventHubConsumerAsyncClient failed) {
        if (failed.equals(client)) {
            client = null;
        }
        failed.close();
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (client != null) {
            discard(client);
        }
    }
}
