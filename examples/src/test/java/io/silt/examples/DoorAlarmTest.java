package io.silt.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.silt.Row;
import io.silt.stream.ProcessorHarness;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DoorAlarmTest {
    private static final Instant START = Instant.parse("2026-03-01T10:00:00Z");

    private final ProcessorHarness harness = new ProcessorHarness(new DoorAlarm(), "eventTime", "deviceId");

    private static Instant at(int minute) {
        return START.plusSeconds(60L * minute);
    }

    private static Row reading(String device, String door, int minute) {
        return Row.of(Map.of("deviceId", device, "door", door, "eventTime", at(minute)));
    }

    @Test
    void alarmsWithGrowingWaitsUntilTheDoorCloses() {
        harness.add(reading("a", "closed", 20)).add(reading("a", "open", 3)).add(reading("a", "open", 0));

        assertThat(harness.advanceTo(at(4))).isEmpty();
        assertThat(harness.timers(reading("a", "", 0))).containsExactly(at(5));
        assertThat(harness.advanceTo(at(60)))
                .extracting(row -> row.get("event"), row -> row.get("eventTime"))
                .containsExactly(tuple("alarm", at(5)), tuple("alarm", at(15)), tuple("closed", at(20)));
        assertThat(harness.state(reading("a", "", 0))).isEmpty();
    }

    @Test
    void aDoorThatClosesJustInTimeRaisesNothing() {
        harness.add(reading("a", "open", 0)).add(reading("a", "closed", 5)).add(reading("b", "open", 1));

        assertThat(harness.advanceTo(at(6)))
                .extracting(row -> row.get("deviceId"))
                .containsExactly("b");
        assertThatThrownBy(() -> harness.add(reading("b", "closed", 6))).hasMessageContaining("late");
    }
}
