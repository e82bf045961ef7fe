package io.silt.internal.ingest.eventhubs;

import static io.silt.testing.Project.at;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RangeCollectorTest {
    private static List<Long> kept(Hub.Range range, long... arriving) {
        RangeCollector collector = new RangeCollector(range);
        for (long sequence : arriving) {
            collector.isFullAfter(
                    new HubEvent(sequence, null, at((double) sequence), new byte[1], null, Map.of(), Map.of()));
        }
        return collector.events().stream().map(HubEvent::sequenceNumber).toList();
    }

    @Test
    void eventsBeforeTheStartAndRepeatsAreDropped() {
        assertThat(kept(new Hub.Range(3, null, 9, 9, 9), 1, 2, 3, 4, 3, 4, 5)).containsExactly(3L, 4L, 5L);
        assertThat(kept(new Hub.Range(0, at(2), 9, 9, 9), 0, 1, 2, 3)).containsExactly(2L, 3L);
    }

    @Test
    void theEventAfterAHoleAtTheEndIsTheLast() {
        assertThat(kept(new Hub.Range(0, null, 2, 9, 9), 0, 1, 4, 5)).containsExactly(0L, 1L, 4L);
    }
}
