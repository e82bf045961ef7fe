package io.silt.bench.bill;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.internal.util.Threads;
import io.silt.testkit.FixtureHub;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** Sends events at random moments to random partitions, and delivers them as the host's Event Hubs extension does. */
final class Traffic implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(5);

    /** The trigger's settings. */
    record Batching(int least, int most, Duration maxWait) {}

    private final FixtureHub hub;
    private final Bill.Load load;
    private final Batching batching;
    private final Instance ingest;
    private final Random random = new Random(1);
    private final Set<Integer> caughtUp = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final CompletableFuture<Void> sending;
    private final CompletableFuture<Void> delivering;
    private Instant next;
    private volatile boolean ended;

    Traffic(FixtureHub hub, Bill.Load load, Duration backlog, Batching batching, Instance ingest) {
        this.hub = hub;
        this.load = load;
        this.batching = batching;
        this.ingest = ingest;
        this.next = Instant.now().minus(backlog);
        sendUntilNow();
        this.sending = CompletableFuture.runAsync(this::send, threads);
        this.delivering = CompletableFuture.allOf(IntStream.range(0, load.partitions())
                .mapToObj(partition -> CompletableFuture.runAsync(() -> deliver(partition), threads))
                .toArray(CompletableFuture[]::new));
    }

    private void send() {
        while (!ended) {
            sendUntilNow();
            Threads.sleep(POLL);
        }
    }

    private void sendUntilNow() {
        while (next.isBefore(Instant.now())) {
            Instant time = next.truncatedTo(ChronoUnit.MILLIS);
            String body = "{\"eventId\":\"" + new UUID(random.nextLong(), random.nextLong())
                    + "\",\"deviceId\":\"device-" + random.nextInt(10_000)
                    + "\",\"eventTime\":\"" + time
                    + "\",\"temperature\":" + random.nextInt(4000) / 100.0 + "}";
            hub.append(random.nextInt(load.partitions()), time, body.getBytes(UTF_8));
            next = next.plusNanos((long) (random.nextExponential() * 1e9 / load.eventsASecond()));
        }
    }

    /** The wait begins at the first event after the last invocation has returned, and a full batch ends it early. */
    private void deliver(int partition) {
        // So that the partitions fill their batches at different moments, as they would after some hours.
        int most = 1 + new SplittableRandom(partition).nextInt(batching.most());
        for (long from = 0; awaitEvent(partition, from); most = batching.most()) {
            Instant deadline = from == 0 ? Instant.MIN : Instant.now().plus(batching.maxWait());
            while (hub.size(partition) - from < batching.least()
                    && Instant.now().isBefore(deadline)
                    && !sending.isDone()) {
                caughtUp.add(partition);
                Threads.sleep(POLL);
            }
            long until = Math.min(hub.size(partition), from + most);
            ingest.deliver(partition, hub.events(partition, from, until));
            from = until;
        }
    }

    private boolean awaitEvent(int partition, long sequence) {
        while (!sending.isDone() && hub.size(partition) == sequence) {
            Threads.sleep(POLL);
        }
        return hub.size(partition) > sequence;
    }

    /** Whether each partition has had to wait for events. */
    boolean hasCaughtUp() {
        return caughtUp.size() == load.partitions() || delivering.isDone();
    }

    /** Stops sending, and delivers what is left. */
    @Override
    public void close() {
        ended = true;
        Threads.await(sending);
        Threads.await(delivering);
        threads.shutdown();
    }
}
