package io.silt.internal.ingest.kafka;

import io.silt.SiltException;
import io.silt.internal.pipeline.source.KafkaConnection;
import io.silt.internal.util.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** The clients of one topic, each made when first needed. Thread-safe. */
final class KafkaClients implements AutoCloseable {
    private static final String PATIENCE = "default.api.timeout.ms";

    private final Map<String, Object> config = new HashMap<>();
    private final Deque<Consumer<byte[], byte[]>> idle = new ArrayDeque<>();
    private @Nullable Admin admin;
    private String topicId = "";
    private boolean closed;

    KafkaClients(KafkaConnection connection) {
        String patience = connection.properties().getOrDefault(PATIENCE, "15000");
        config.put(PATIENCE, patience);
        config.put("request.timeout.ms", patience);
        config.put("enable.metrics.push", "false");
        // A fetch ahead that waits at one partition's end would delay the read of the next.
        config.put("fetch.max.wait.ms", "10");
        // A poll decompresses all the records that it returns.
        config.put("max.poll.records", "100");
        config.putAll(connection.properties());
        config.putAll(KafkaConnection.FIXED);
        config.put("bootstrap.servers", connection.bootstrapServers());
    }

    Duration patience() {
        return Duration.ofMillis(
                Long.parseLong(String.valueOf(config.get(PATIENCE)).strip()));
    }

    synchronized Admin admin() {
        if (admin == null) {
            admin = create(() -> Admin.create(config));
        }
        return admin;
    }

    /** Lends a consumer. One that fails is not used again. */
    <T> T withConsumer(Function<Consumer<byte[], byte[]>, T> work) {
        String lentFor;
        Consumer<byte[], byte[]> consumer;
        synchronized (this) {
            lentFor = topicId;
            consumer = idle.isEmpty()
                    ? create(
                            () -> new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()))
                    : idle.pop();
        }
        boolean kept = false;
        try {
            T result = work.apply(consumer);
            kept = keep(consumer, lentFor);
            return result;
        } finally {
            if (!kept) {
                discard(consumer);
            }
        }
    }

    private synchronized boolean keep(Consumer<byte[], byte[]> consumer, String lentFor) {
        return !closed && lentFor.equals(topicId) && idle.add(consumer);
    }

    /** Consumers that knew another life of the topic may still hold its records and epochs. */
    synchronized void noteTopic(String id) {
        if (!id.equals(topicId)) {
            topicId = id;
            discardIdle();
        }
    }

    private <T> T create(Supplier<T> client) {
        if (closed) {
            throw new SiltException("The connection to Kafka is closed. Open the pipeline again.");
        }
        return Threads.withOwnClassLoader(client);
    }

    private void discardIdle() {
        while (!idle.isEmpty()) {
            discard(idle.pop());
        }
    }

    private static void discard(Consumer<byte[], byte[]> consumer) {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }

    @Override
    public synchronized void close() {
        closed = true;
        discardIdle();
        if (admin != null) {
            admin.close(Duration.ofSeconds(1));
            admin = null;
        }
    }
}
