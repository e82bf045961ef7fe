package io.silt.internal.ingest;

import static java.util.stream.Collectors.joining;

import io.silt.SiltException;
import io.silt.internal.ingest.HubOffsets.HubPartition;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.util.Threads;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Reads all partitions of a hub side by side, up to where they ended at the start. */
public final class HubPull {
    private static final ExecutorService READERS =
            Executors.newFixedThreadPool(4, task -> Threads.daemon("silt-hub-reader", task));

    private final BronzeWriter table;
    private final HubDiscovery discovery;
    private final HubFetcher fetcher;
    private final Runnable afterCommit;
    private final @Nullable TriggerWatch trigger;
    private final Map<HubPartition, Long> ends;
    private final int partitions;
    private final List<SiltException> failures = new ArrayList<>();
    private long written;
    private long remaining;
    private Instant waitingSince = Instant.MAX;

    /** With a {@code trigger}, this reads only the partitions where that has stalled, and only until it is back. */
    HubPull(
            BronzeWriter table,
            HubDiscovery discovery,
            HubFetcher fetcher,
            Runnable afterCommit,
            @Nullable TriggerWatch trigger) {
        this.trigger = trigger;
        this.table = table;
        this.discovery = discovery;
        this.fetcher = fetcher;
        this.afterCommit = afterCommit;
        this.ends = discovery.fixEnds(discovery.identify());
        this.partitions = ends.size();
        if (trigger != null) {
            ends.entrySet().removeIf(end -> !trigger.hasStalled(table.knownOffsets(), end.getKey(), end.getValue()));
        }
    }

    /**
     * Commits one bounded batch. A partition that fails is left behind, and fails the pull once the others are done.
     *
     * @return false once the ends are reached
     */
    public boolean step() {
        HubOffsets offsets = table.offsets();
        ends.entrySet()
                .removeIf(end -> end.getKey().generation() != offsets.generation()
                        || offsets.next(end.getKey()) > end.getValue()
                        || (trigger != null && trigger.isDelivering(offsets, end.getKey())));
        if (ends.isEmpty()) {
            table.release(discovery.ends(offsets));
            if (!failures.isEmpty()) {
                throw new SiltException(
                        failures.stream().map(Throwable::getMessage).distinct().collect(joining(" ")), failures.get(0));
            }
            return false;
        }
        List<OffsetRange> ranges = fetch(offsets);
        discovery.requireUnchanged(offsets);
        long count = table.commit(ranges);
        ranges.stream()
                .filter(OffsetRange::rewinds)
                .forEach(range -> ends.put(range.hubPartition(), discovery.end(table.offsets(), range.hubPartition())));
        written += count;
        remaining = ends.entrySet().stream()
                        .mapToLong(end -> end.getValue() + 1 - offsets.next(end.getKey()))
                        .sum()
                - count;
        waitingSince = ranges.stream()
                .flatMap(range -> range.events().stream().limit(1))
                .map(HubEvent::enqueuedTime)
                .min(Comparator.naturalOrder())
                .orElse(Instant.MAX);
        if (remaining > 0) {
            afterCommit.run();
        }
        return true;
    }

    private List<OffsetRange> fetch(HubOffsets offsets) {
        int shares = Math.min(ends.size(), fetcher.maxShares());
        Map<HubPartition, CompletableFuture<OffsetRange>> reads = new LinkedHashMap<>();
        ends.entrySet().stream().limit(shares).forEach(end -> {
            HubPartition hubPartition = end.getKey();
            long through = end.getValue();
            reads.put(
                    hubPartition,
                    CompletableFuture.supplyAsync(() -> fetcher.next(offsets, hubPartition, through, shares), READERS));
        });
        List<OffsetRange> ranges = new ArrayList<>();
        reads.forEach((hubPartition, read) -> {
            try {
                ranges.add(read.join());
            } catch (CompletionException e) {
                if (!(e.getCause() instanceof SiltException failure)) {
                    throw e;
                }
                failures.add(failure);
                ends.remove(hubPartition);
            }
        });
        return ranges;
    }

    public int partitions() {
        return partitions;
    }

    /** How many events this has written. */
    public long written() {
        return written;
    }

    /** About how many events were left after the last step. */
    public long remaining() {
        return Math.max(0, remaining);
    }

    /** When the oldest event of the last step was enqueued. */
    public Instant waitingSince() {
        return waitingSince;
    }
}
