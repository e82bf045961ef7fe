package io.silt.internal.ingest;

import static java.util.stream.Collectors.joining;

import io.silt.SiltException;
import io.silt.internal.ingest.HubMarks.Lane;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.util.Threads;
import java.time.Duration;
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

/** Reads all partitions of a hub side by side, up to where they ended at the start. */
public final class HubPull {
    private static final ExecutorService READERS =
            Executors.newFixedThreadPool(4, task -> Threads.daemon("silt-hub-reader", task));

    private final LandingTable table;
    private final HubSurvey survey;
    private final HubFetcher fetcher;
    private final Runnable afterCommit;
    private final Map<Lane, Long> ends;
    private final int partitions;
    private final List<SiltException> failures = new ArrayList<>();
    private long written;
    private long remaining;
    private Instant waitingSince = Instant.MAX;

    HubPull(LandingTable table, HubSurvey survey, HubFetcher fetcher, Runnable afterCommit) {
        this.table = table;
        this.survey = survey;
        this.fetcher = fetcher;
        this.afterCommit = afterCommit;
        this.ends = survey.ends(survey.identify());
        this.partitions = ends.size();
    }

    /**
     * Commits one bounded batch. A partition that fails is left behind, and fails the pull once the others are done.
     *
     * @return false once the ends are reached
     */
    public boolean step() {
        HubMarks marks = table.marks();
        ends.entrySet()
                .removeIf(end ->
                        end.getKey().generation() != marks.generation() || marks.next(end.getKey()) > end.getValue());
        if (ends.isEmpty()) {
            survey.releaseCaughtUp(marks, Duration.ZERO);
            if (!failures.isEmpty()) {
                throw new SiltException(
                        failures.stream().map(Throwable::getMessage).distinct().collect(joining(" ")), failures.get(0));
            }
            return false;
        }
        List<Advance> advances = fetch(marks);
        survey.requireUnchanged(marks);
        long count = table.commit(advances);
        advances.stream()
                .filter(Advance::rewinds)
                .forEach(advance -> ends.put(advance.lane(), survey.end(table.marks(), advance.lane())));
        written += count;
        remaining = ends.entrySet().stream()
                        .mapToLong(end -> end.getValue() + 1 - marks.next(end.getKey()))
                        .sum()
                - count;
        waitingSince = advances.stream()
                .flatMap(advance -> advance.events().stream().limit(1))
                .map(HubEvent::enqueuedTime)
                .min(Comparator.naturalOrder())
                .orElse(Instant.MAX);
        if (remaining > 0) {
            afterCommit.run();
        }
        return true;
    }

    private List<Advance> fetch(HubMarks marks) {
        int shares = Math.min(ends.size(), fetcher.maxShares());
        Map<Lane, CompletableFuture<Advance>> reads = new LinkedHashMap<>();
        ends.entrySet().stream().limit(shares).forEach(end -> {
            Lane lane = end.getKey();
            long through = end.getValue();
            reads.put(lane, CompletableFuture.supplyAsync(() -> fetcher.next(marks, lane, through, shares), READERS));
        });
        List<Advance> advances = new ArrayList<>();
        reads.forEach((lane, read) -> {
            try {
                advances.add(read.join());
            } catch (CompletionException e) {
                if (!(e.getCause() instanceof SiltException failure)) {
                    throw e;
                }
                failures.add(failure);
                ends.remove(lane);
            }
        });
        return advances;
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
