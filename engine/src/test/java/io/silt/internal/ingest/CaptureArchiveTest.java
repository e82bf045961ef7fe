package io.silt.internal.ingest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.testing.CaptureFiles;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CaptureArchiveTest {
    @TempDir
    Path folder;

    private final MemoryHub hub = new MemoryHub(1);
    private List<HubEvent> events;

    private Project project(String options) {
        return new Project(folder)
                .tables("bronze: {from: {eventHubs: {name: hub, capture: capture, " + options + "}}}")
                .with(hub::in);
    }

    @BeforeEach
    void landOneEventAndExpireTheNextSeven() {
        hub.send(0, Project.TEN, "0");
        project("").run();
        IntStream.range(1, 10).forEach(n -> hub.send(0, Project.at(n).plusMillis(500), String.valueOf(n)));
        events = hub.events(0);
        hub.expireBefore(0, 8);
    }

    private void capture(String path, int minute, List<HubEvent> captured) {
        project("").write("capture/%s/2026/03/01/10/0%s/00.avro".formatted(path, minute), CaptureFiles.of(captured));
    }

    private static String landed(Project project) {
        return String.join("", project.rows("bronze", "body"));
    }

    @Test
    void fillsAGapOnceFromFilesThatOverlap() {
        capture("ns/hub/0", 0, events.subList(0, 4));
        capture("ns/hub/0", 1, List.of());
        capture("ns/hub/0", 2, events.subList(3, 9));
        Project project = project("maxEventsPerTrigger: 2");
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().ingest("hub", "0", events.subList(8, 9));
            // A repeat, although the hub's time for it is later than the whole second that Capture gave.
            pipeline.executor().ingest("hub", "0", events.subList(7, 8));
        }
        assertThat(landed(project.run().run())).isEqualTo("0123456789");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ns/hub/%s/%s/%s/%s/10/%s/00.avro",
                "partition=%s/year=%s/month=%s/day=%s/10/%s/00.avro",
                "%2$s/%3$s/%4$s/partition=%1$s/10-%5$s.avro",
                "hub-%s-%s-%s-%s-10-%s-00.avro"
            })
    void listsLittleOfAnOldArchive(String layout) {
        List<String> listed = new ArrayList<>();
        Project project = project("")
                .onSimulatedTime(request -> Optional.of(request)
                        .filter(any -> request.matches("list .*/capture.*"))
                        .ifPresent(listed::add));
        HubEvent first = events.get(0);
        for (LocalDate day = LocalDate.of(2023, 1, 1); day.getYear() < 2026; day = day.plusDays(20)) {
            String[] date = day.toString().split("-", -1);
            for (int partition = 0; partition < 2; partition++) {
                project.write(
                        "capture/" + layout.formatted(partition, date[0], date[1], date[2], "00"),
                        CaptureFiles.of(List.of(first)));
            }
        }
        project.write("capture/" + layout.formatted(0, 2026, "02", "28", "00"), CaptureFiles.of(events.subList(0, 3)));
        project.write("capture/" + layout.formatted(0, 2026, "03", "01", "00"), CaptureFiles.of(List.of()));
        project.write("capture/" + layout.formatted(0, 2026, "03", "01", "05"), CaptureFiles.of(events.subList(3, 9)));

        assertThat(landed(project.run())).isEqualTo("0123456789");
        assertThat(listed).hasSizeLessThan(25);
    }

    @Test
    void refusesTwoHubsOfOneName() {
        capture("east/hub/0", 0, events);
        capture("west/hub/0", 0, events);
        assertThatThrownBy(project("")::run)
                .hasMessageContaining("several hubs named 'hub', in [east/hub/, west/hub/]");
    }

    @Test
    void reportsExactlyWhatCaptureLacks() {
        capture("ns/hub/0", 1, events.subList(1, 3));
        capture("ns/hub/0", 5, events.subList(5, 7));
        capture("ns/hub/1", 3, events.subList(3, 5));
        capture("ns/other-hub/0", 3, events.subList(3, 5));
        HubEvent third = events.get(3);
        capture(
                "ns/hub/0",
                0,
                List.of(new HubEvent(
                        3,
                        "0",
                        third.enqueuedTime().minus(Duration.ofDays(365)),
                        third.body(),
                        null,
                        third.properties(),
                        third.systemProperties())));
        Project strict = project("");
        assertThatThrownBy(strict::run).hasMessageContainingAll("Events 3 to 4 of partition 0", "nor in its Capture");
        assertThat(landed(strict)).isEqualTo("012");
        assertThat(landed(project("failOnDataLoss: false").run())).isEqualTo("0125689");
    }
}
