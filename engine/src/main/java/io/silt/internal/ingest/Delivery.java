package io.silt.internal.ingest;

import io.silt.internal.ingest.hub.HubEvent;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Events of one partition, as a trigger hands them over.
 *
 * @param namespace where they come from, if the host says so
 */
public record Delivery(@Nullable String namespace, String partition, List<HubEvent> events) {
    /** When the oldest event of some deliveries was enqueued; empty if they have none. */
    public static Optional<Instant> oldest(List<Delivery> deliveries) {
        return deliveries.stream()
                .flatMap(delivery -> delivery.events().stream().limit(1))
                .map(HubEvent::enqueuedTime)
                .min(Comparator.naturalOrder());
    }
}
