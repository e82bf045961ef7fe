package io.silt.internal.ingest.eventhubs;

import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps those of the arriving events that a range asks for. A hub has been seen to start before the position given. */
final class RangeCollector {
    private final Hub.Range range;
    private final List<HubEvent> events = new ArrayList<>();
    private long next;
    private long bytes;
    private boolean full;

    RangeCollector(Hub.Range range) {
        this.range = range;
        this.next = range.first();
    }

    /** Takes an event in, if it is wanted. The first wanted one is taken whatever its size. */
    synchronized boolean isFullAfter(HubEvent event) {
        if (full || event.sequenceNumber() < next || (events.isEmpty() && isTooEarly(event))) {
            return full;
        }
        bytes += event.bodyBytes() + length(event.properties()) + length(event.systemProperties());
        if (events.isEmpty() || bytes <= range.maxBytes()) {
            events.add(event);
        }
        next = event.sequenceNumber() + 1;
        full = next > range.last() || events.size() >= range.maxEvents() || bytes >= range.maxBytes();
        return full;
    }

    private boolean isTooEarly(HubEvent event) {
        Instant notBefore = range.notBefore();
        return notBefore != null && event.enqueuedTime().isBefore(notBefore.truncatedTo(ChronoUnit.MILLIS));
    }

    private static long length(Map<String, @Nullable String> properties) {
        long length = 0;
        for (Map.Entry<String, @Nullable String> property : properties.entrySet()) {
            String value = property.getValue();
            length += property.getKey().length() + (value == null ? 0 : value.length());
        }
        return length;
    }

    synchronized List<HubEvent> events() {
        return List.copyOf(events);
    }
}
