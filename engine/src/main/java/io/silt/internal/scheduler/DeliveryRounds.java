package io.silt.internal.scheduler;

import static java.util.stream.Collectors.toSet;

import io.silt.internal.ingest.Delivery;
import io.silt.internal.util.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Lets the deliveries of a hub's partitions share one commit and one pass, and return together. The host's next waits then
 * start together too, and invocations that overlap are billed once. Thread-safe.
 *
 * <p>A delivery waits only for partitions that are about to deliver, and for at most half the time that the host took for
 * it. So a partition with a backlog never waits, and of two groups that are out of step, the earlier joins the later.
 */
public final class DeliveryRounds {
    // Most deliveries of a round come at the same moment.
    private static final Duration FIRST_WAIT = Duration.ofMillis(200);
    private static final Duration POLL = Duration.ofMillis(50);
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(1);
    // Beyond this, a slow table further down holds up only the partition whose thread runs it.
    private static final Duration LONGEST_WAIT_FOR_PASS = Duration.ofSeconds(3);

    /** What the first delivery of a round does for all. */
    public interface Work {
        /** Called at most once, if the round has to wait for further deliveries. */
        void prepare(List<Delivery> waiting);

        /** Commits the deliveries, and returns whether any event was new. A failure fails them all. */
        boolean land(List<Delivery> deliveries);

        /** Follows a landing of new events. The next round is likely to come after {@code pause}. */
        void pass(List<Delivery> deliveries, Duration pause);
    }

    private static final class Round {
        final List<Delivery> deliveries = new ArrayList<>();
        final Set<String> awaited = new HashSet<>();
        final CompletableFuture<Boolean> landed = new CompletableFuture<>();
        final CompletableFuture<Boolean> ended = new CompletableFuture<>();
        final long start = System.nanoTime();
        long deadline = start + LONGEST_WAIT.toNanos();
        long longestPause;

        void add(Delivery delivery, long now, long pause) {
            deliveries.add(delivery);
            deadline = now + Math.min(deadline - now, pause / 2);
            longestPause = Math.max(longestPause, pause);
        }
    }

    private final DeliveryForecast forecast = new DeliveryForecast();
    private @Nullable Round open;

    /**
     * Returns once the delivery is committed.
     *
     * @param alone keeps it out of the others' round, as it may take long or fail
     */
    public void deliver(Delivery delivery, boolean alone, Work work) {
        Round round;
        boolean leads;
        synchronized (this) {
            long now = System.nanoTime();
            round = alone || open == null ? new Round() : open;
            leads = round.deliveries.isEmpty();
            open = alone ? open : round;
            round.add(
                    delivery,
                    now,
                    forecast.arrived(delivery.partition(), delivery.events().size(), now));
            notifyAll();
        }
        try {
            if (leads) {
                lead(round, alone, work);
            } else {
                follow(round);
            }
        } finally {
            synchronized (this) {
                forecast.returned(delivery.partition(), System.nanoTime());
            }
        }
    }

    private void lead(Round round, boolean alone, Work work) {
        try {
            if (!alone) {
                gather(round, work);
            }
            boolean anyNew = work.land(round.deliveries);
            round.landed.complete(true);
            // A repeat runs nothing, so that a crash further down cannot loop with the host's retry.
            if (anyNew) {
                work.pass(round.deliveries, Duration.ofNanos(round.longestPause));
            }
        } catch (RuntimeException | Error e) {
            round.landed.completeExceptionally(e);
            throw e;
        } finally {
            round.ended.complete(true);
        }
    }

    private static void follow(Round round) {
        Threads.await(round.landed);
        round.ended
                .copy()
                .completeOnTimeout(false, LONGEST_WAIT_FOR_PASS.toNanos(), TimeUnit.NANOSECONDS)
                .join();
    }

    private void gather(Round round, Work work) {
        try {
            List<Delivery> waiting = awaitOthers(round, FIRST_WAIT);
            if (!waiting.isEmpty()) {
                work.prepare(waiting);
                awaitOthers(round, LONGEST_WAIT);
            }
        } finally {
            close(round);
        }
    }

    /** Waits until a round is some time old. Returns its deliveries if it expects more, and else none. */
    private synchronized List<Delivery> awaitOthers(Round round, Duration age) {
        while (true) {
            long now = System.nanoTime();
            Set<String> expected = forecast.expected(now, round.deadline);
            round.awaited.addAll(expected);
            if (expected.isEmpty() || now - round.start >= age.toNanos()) {
                return expected.isEmpty() ? List.of() : List.copyOf(round.deliveries);
            }
            try {
                wait(POLL.toMillis());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return List.of();
            }
        }
    }

    private synchronized void close(Round round) {
        open = null;
        Set<String> came = round.deliveries.stream().map(Delivery::partition).collect(toSet());
        round.awaited.forEach(partition -> forecast.waitedFor(partition, came.contains(partition)));
    }
}
