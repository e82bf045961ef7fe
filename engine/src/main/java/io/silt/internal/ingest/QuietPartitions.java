package io.silt.internal.ingest;

import io.silt.SiltException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.lang3.ObjectUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps partitions with nothing unread from holding the frontier back while events land. A failure only delays that. Thread-safe. */
final class QuietPartitions {
    private static final Logger LOG = LoggerFactory.getLogger(QuietPartitions.class);
    // A hub answers 50 such questions a second, to all instances together.
    private static final Duration PER_QUESTION = Duration.ofMillis(40);
    private static final Duration CREDIT = Duration.ofSeconds(1);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMinutes(1);

    private final HubDiscovery discovery;
    private final BronzeWriter table;
    private final Clock clock;
    private Instant busyUntil = Instant.MIN;
    private volatile PartitionEnds early = PartitionEnds.UNKNOWN;

    QuietPartitions(HubDiscovery discovery, BronzeWriter table, Clock clock) {
        this.discovery = discovery;
        this.table = table;
        this.clock = clock;
    }

    /** Asks about all partitions while some deliveries wait. By the time that they land, theirs have moved on. */
    void askEarly(HubOffsets afterLanding) {
        early = ask(() -> discovery.ends(afterLanding));
    }

    /** What is known of the ends, for a commit that will lead to some offsets. */
    List<PartitionEnds> endsFor(HubOffsets afterLanding) {
        return List.of(early, ask(() -> discovery.endsOfSlowest(afterLanding)));
    }

    /** Moves the frontier in a commit of its own, if it can be moved. */
    void release() {
        ask(() -> {
            HubOffsets known = table.knownOffsets();
            PartitionEnds ends = discovery.endsOfSlowest(known.created().isPresent() ? known : discovery.identify());
            table.release(ends);
            return ends;
        });
    }

    private PartitionEnds ask(Supplier<PartitionEnds> questions) {
        if (isBusy()) {
            return PartitionEnds.UNKNOWN;
        }
        try {
            PartitionEnds ends = questions.get();
            stayBusy(PER_QUESTION.multipliedBy(ends.reached().size()));
            return ends;
        } catch (SiltException e) {
            LOG.warn("Tables with a watermark wait until the hub says where its partitions end: {}", e.getMessage());
            stayBusy(PAUSE_AFTER_FAILURE);
            return PartitionEnds.UNKNOWN;
        }
    }

    private synchronized boolean isBusy() {
        Instant now = clock.instant();
        // The clock may have been set back.
        busyUntil = ObjectUtils.min(busyUntil, now.plus(PAUSE_AFTER_FAILURE));
        return busyUntil.isAfter(now.plus(CREDIT));
    }

    private synchronized void stayBusy(Duration time) {
        busyUntil = ObjectUtils.max(busyUntil, clock.instant()).plus(time);
    }
}
