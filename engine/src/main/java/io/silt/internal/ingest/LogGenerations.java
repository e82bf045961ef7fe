package io.silt.internal.ingest;

import io.silt.SiltException;
import io.silt.internal.ingest.HubOffsets.HubPartition;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubOutageException;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.source.StartingPosition;
import io.silt.internal.util.Micros;
import java.time.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the lives of a {@link LogHub}'s topic apart by their ids, and gives each partition its first offset. */
final class LogGenerations {
    private static final Logger LOG = LoggerFactory.getLogger(LogGenerations.class);

    private final LogHub log;
    private final SourceSpec.FromHub spec;
    private final Clock clock;

    LogGenerations(LogHub log, SourceSpec.FromHub spec, Clock clock) {
        this.log = log;
        this.spec = spec;
        this.clock = clock;
    }

    /** What to commit. The topic is asked after {@code offsets} were read, so an old answer never follows a newer. */
    Map<String, Long> changes(HubOffsets offsets) {
        LogHub.Topic topic = log.topic();
        boolean first = offsets.created().isEmpty();
        Map<String, Long> changes = new HashMap<>();
        if (first) {
            changes.put(HubOffsets.clusterId(topic.cluster()), 0L);
        } else if (offsets.snapshot()
                .txnVersion(HubOffsets.clusterId(topic.cluster()))
                .isEmpty()) {
            // A mirror holds the same records under other offsets.
            throw new SiltException(("The table holds %s of another cluster than %s. "
                            + "Check 'bootstrapServers', or land this topic in a table of its own.")
                    .formatted(spec.title(), topic.cluster()));
        }
        OptionalLong known = offsets.snapshot().txnVersion(HubOffsets.topicId(topic.id()));
        long generation = known.orElse(first ? 0 : offsets.generation() + 1);
        if (generation < offsets.generation()) {
            throw new HubOutageException("A broker still describes an earlier life of " + spec.title() + ".");
        }
        if (known.isEmpty()) {
            changes.put(HubOffsets.topicId(topic.id()), generation);
            changes.put(HubOffsets.createdId(generation), generation);
        }
        if (generation > offsets.generation()) {
            LOG.warn("The topic '{}' was created anew. It is read from its beginning.", spec.name());
        }
        for (String partition : topic.partitions()) {
            HubPartition hubPartition = new HubPartition(generation, partition);
            if (offsets.committed(hubPartition).isEmpty()) {
                changes.put(hubPartition.sequenceId(), first ? start(partition) - 1 : -1);
                changes.put(hubPartition.enqueuedId(), Micros.NEVER);
                changes.put(hubPartition.completeId(), Micros.NEVER);
            }
        }
        return changes;
    }

    private long start(String partition) {
        // Asked first, so that what is written while the time is looked up lies beyond this end.
        Hub.Extent extent = log.extent(partition);
        if (!(spec.startingPosition() instanceof StartingPosition.At at)) {
            return spec.startingPosition() == StartingPosition.End.EARLIEST ? extent.first() : extent.last() + 1;
        }
        if (at.time().isAfter(clock.instant())) {
            throw new SiltException(
                    "'startingPosition' is %s, for which %s has no offsets yet. Give a time in the past."
                            .formatted(at.time(), spec.title()));
        }
        return log.firstSince(partition, at.time()).orElse(extent.last() + 1);
    }

    /** After a read: ids are never used again, so the same id means that all of it came from the same topic. */
    void requireCurrent(HubOffsets offsets) {
        if (!offsets.isOf(log.topic())) {
            throw new HubOutageException("The topic '" + spec.name() + "' was created anew while it was read.");
        }
    }
}
