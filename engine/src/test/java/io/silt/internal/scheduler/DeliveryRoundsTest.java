package io.silt.internal.scheduler;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.SiltException;
import io.silt.internal.ingest.Delivery;
import io.silt.internal.util.Threads;
import io.silt.testing.MemoryHub;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class DeliveryRoundsTest {
    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    private final DeliveryForecast forecast = new DeliveryForecast();
    private final DeliveryRounds rounds = new DeliveryRounds();
    private final List<Set<String>> landed = new CopyOnWriteArrayList<>();

    private static Delivery delivery(String partition) {
        return new Delivery(null, partition, Collections.nCopies(10, new MemoryHub(1).send(0, Instant.EPOCH, "")));
    }

    private DeliveryRounds.Work work(Runnable whileLanding) {
        return new DeliveryRounds.Work() {
            @Override
            public void prepare(List<Delivery> waiting) {}

            @Override
            public boolean land(List<Delivery> deliveries) {
                whileLanding.run();
                landed.add(deliveries.stream().map(Delivery::partition).collect(toSet()));
                return true;
            }

            @Override
            public void pass(List<Delivery> deliveries, Duration pause) {}
        };
    }

    /** Two partitions, a third of a cycle apart, deliver as the host does. Returns how many deliveries failed. */
    private int deliverInCycles(int cycles, Runnable whileLanding) {
        AtomicInteger failures = new AtomicInteger();
        Threads.each(List.of(0, 1), partition -> {
            Threads.sleep(Duration.ofMillis(200L * partition));
            for (int cycle = 0; cycle < cycles; cycle++) {
                Threads.sleep(Duration.ofMillis(600));
                try {
                    int before = landed.size();
                    rounds.deliver(delivery("p" + partition), false, work(whileLanding));
                    assertThat(landed.stream().skip(before)).anyMatch(round -> round.contains("p" + partition));
                } catch (SiltException e) {
                    failures.incrementAndGet();
                }
            }
        });
        return failures.get();
    }

    @Test
    void partitionsGetIntoStepAndNoneReturnsBeforeItHasLanded() {
        assertThat(deliverInCycles(6, () -> {})).isZero();
        assertThat(landed).contains(Set.of("p0", "p1"));
    }

    @Test
    void aFailedCommitFailsEveryDeliveryOfItsRound() {
        assertThat(deliverInCycles(5, () -> {
                    throw new SiltException("The lake is down.");
                }))
                .isEqualTo(10);
    }

    /** Three deliveries, ten seconds apart; the last returns at {@code seconds}. */
    private void steady(String partition, int events, int seconds) {
        for (long time = (seconds - 20) * SECOND; time <= seconds * SECOND; time += 10 * SECOND) {
            forecast.arrived(partition, events, time);
            forecast.returned(partition, time);
        }
    }

    @Test
    void onlyABusyPartitionThatIsDueBeforeTheDeadlineIsExpected() {
        steady("soon", 25, 2);
        steady("late", 25, 7);
        steady("sparse", 2, 2);
        steady("silent", 25, -20);

        assertThat(forecast.expected(10 * SECOND, 15 * SECOND)).containsExactly("soon");
        assertThat(forecast.expected(14 * SECOND, 15 * SECOND)).isEmpty();
    }

    @Test
    void aDeliveryFromABacklogWaitsForNobody() {
        steady("soon", 25, 0);
        steady("backlog", 5000, 10);

        long pause = forecast.arrived("backlog", 5000, 10 * SECOND);

        assertThat(forecast.expected(10 * SECOND, 10 * SECOND + pause / 2)).isEmpty();
    }

    @Test
    void aPartitionThatNeverComesInTimeIsSoonLeftAlone() {
        steady("p", 25, 0);
        int waits = 0;
        for (long time = 10 * SECOND; time <= 1000 * SECOND; time += 10 * SECOND) {
            if (!forecast.expected(time, time + 5 * SECOND).isEmpty()) {
                forecast.waitedFor("p", false);
                waits++;
            }
            forecast.arrived("p", 25, time);
            forecast.returned("p", time);
        }

        assertThat(waits).isBetween(2, 10);
    }
}
