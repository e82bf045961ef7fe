package io.silt.internal.scheduler;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Expects each partition's next delivery from its last ones. The host starts to wait for a batch at the first event after
 * the last delivery has returned, so a partition comes back after the same pause, give or take the gap between its events.
 * Times are in nanoseconds. Not thread-safe.
 */
final class DeliveryForecast {
    // A longer wait is billed at more than the pass that it would save.
    private static final long LONGEST_GAP = Duration.ofMillis(2500).toNanos();
    private static final int GAPS_WAITED = 3;
    private static final long JITTER = Duration.ofMillis(200).toNanos();
    private static final double MEMORY = 0.8;
    private static final int MAX_DOUBLINGS = 6;

    private static final class Partition {
        long arrived;
        long returned;
        long pause;
        boolean away;
        double recentTime;
        double recentEvents;
        int missesInARow;
        int ignoredFor;

        boolean isExpected() {
            return away && ignoredFor == 0 && recentEvents > 0 && gap() <= LONGEST_GAP;
        }

        long gap() {
            return (long) (recentTime / recentEvents);
        }

        long due() {
            return returned + pause;
        }

        long overdue() {
            return due() + GAPS_WAITED * gap() + JITTER;
        }
    }

    private final Map<String, Partition> partitions = new HashMap<>();

    /** Notes a delivery, and returns how long the host took for it since the one before; 0 if there was none. */
    long arrived(String id, int events, long now) {
        Partition partition = partitions.computeIfAbsent(id, absent -> new Partition());
        if (partition.away) {
            partition.recentTime = MEMORY * partition.recentTime + (now - partition.arrived);
            partition.recentEvents = MEMORY * partition.recentEvents + events;
        }
        partition.pause = partition.away ? now - partition.returned : 0;
        partition.ignoredFor = Math.max(0, partition.ignoredFor - 1);
        partition.arrived = now;
        partition.away = false;
        return partition.pause;
    }

    void returned(String id, long now) {
        Partition partition = requireNonNull(partitions.get(id));
        partition.returned = now;
        partition.away = true;
    }

    /** The partitions that should deliver between now and a deadline. */
    Set<String> expected(long now, long deadline) {
        return partitions.entrySet().stream()
                .filter(entry -> entry.getValue().isExpected()
                        && entry.getValue().due() - deadline < 0
                        && now - deadline < 0
                        && now - entry.getValue().overdue() < 0)
                .map(Map.Entry::getKey)
                .collect(toSet());
    }

    /**
     * Notes whether a wait for a partition paid off. One that keeps missing is waited for ever more rarely, since a host
     * may deliver only after the others have returned.
     */
    void waitedFor(String id, boolean came) {
        Partition partition = requireNonNull(partitions.get(id));
        partition.ignoredFor = came || partition.missesInARow == 0 ? 0 : 1 << partition.missesInARow;
        partition.missesInARow = came ? 0 : Math.min(MAX_DOUBLINGS, partition.missesInARow + 1);
    }
}
