package io.silt.internal.ingest;

import io.silt.internal.ingest.HubOffsets.HubPartition;
import io.silt.internal.util.Clocks;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;

/** Tells the partitions where a trigger has stalled from those that it is delivering, which a pull would read a second time. */
record TriggerWatch(HubDiscovery discovery, Duration patience, Clock clock) {
    /** Whether the trigger has lately delivered from a partition. On a new table, it gets the same time to start. */
    boolean isDelivering(HubOffsets offsets, HubPartition hubPartition) {
        return offsets.lastDelivery(hubPartition).filter(this::isRecent).isPresent();
    }

    /** Whether a partition that reaches to {@code last} has events that the trigger should have delivered by now. */
    boolean hasStalled(HubOffsets offsets, HubPartition hubPartition, long last) {
        return offsets.next(hubPartition) <= last
                && !isDelivering(offsets, hubPartition)
                && discovery
                        .firstUnread(offsets, hubPartition)
                        .filter(this::isRecent)
                        .isEmpty();
    }

    /** Whether any partition has stalled. This asks the hub only about those without a recent delivery. */
    boolean anyHasStalled(HubOffsets offsets) {
        return offsets.partitions().stream()
                .filter(hubPartition -> !isDelivering(offsets, hubPartition))
                .anyMatch(hubPartition -> hasStalled(offsets, hubPartition, discovery.end(offsets, hubPartition)));
    }

    private boolean isRecent(Instant time) {
        return Clocks.isWithin(patience, time, clock.instant());
    }
}
