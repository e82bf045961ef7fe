package io.silt.internal.execution;

import static io.silt.testing.Project.event;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.testing.FunctionApp;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Requests are most of the bill and of the latency, so one more for each pass or tick fails the build. */
class RequestsTest {
    @TempDir
    Path folder;

    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final MemoryHub hub = new MemoryHub(2);
    private Project project;
    private int sent;

    @BeforeEach
    void define() {
        project =
                new Project(folder).onSimulatedTime(requests::add).with(hub::in).tables(FunctionApp.LAYERS);
    }

    private Map<String, Long> counts(Runnable work) {
        requests.clear();
        work.run();
        return requests.stream().collect(groupingBy(request -> request.split(" ", -1)[0], counting()));
    }

    private void deliver(FunctionApp app, double minute) {
        project.clock.advance(Duration.ofSeconds(10));
        app.deliver(0, List.of(hub.send(0, project.clock.instant(), event("e" + sent++, "x", minute, 0))));
    }

    @Test
    void aPassListsNothingDownloadsNoRowsAndRunsGoldOnlyWhenAWindowCanClose() {
        try (FunctionApp app = new FunctionApp(project)) {
            IntStream.range(0, 7).forEach(pass -> deliver(app, 2));

            assertThat(counts(() -> deliver(app, 2)))
                    .isEqualTo(Map.of("upload", 3L, "createExclusive", 3L, "open", 14L, "lease", 1L, "delete", 1L));
            assertThat(requests).noneMatch(request -> request.matches("open .*parquet|.*/gold/.*"));
            assertThat(project.rows("silver", "count(*)")).containsExactly("8");

            deliver(app, 6);
            assertThat(project.rows("gold", "window_start, n")).containsExactly("10:00 8");
        }
    }

    @Test
    void anIdleTickReadsTheTwoHeartbeatsAndNothingElse() {
        try (FunctionApp ingest = new FunctionApp(project);
                FunctionApp tick = new FunctionApp(project)) {
            deliver(ingest, 2);
            tick.tick();
        }
        Map<String, Long> hour = counts(() -> IntStream.range(0, 59).forEach(minute -> {
            project.clock.advance(Duration.ofMinutes(1));
            try (FunctionApp cold = new FunctionApp(project)) {
                assertThat(cold.tick()).isFalse();
            }
        }));

        // Every fifth asks the hub, and notes that.
        assertThat(hour).isEqualTo(Map.of("open", 2 * 59L, "write", 11L));
        assertThat(requests).allMatch(request -> request.matches(".*/last-(pass|tick)\\.json"));
    }

    @Test
    void aColdInstanceFindsTheLastRecordWithoutListingThem() {
        try (FunctionApp app = new FunctionApp(project)) {
            IntStream.range(0, 8).forEach(pass -> deliver(app, 5 * pass));
        }
        try (FunctionApp cold = new FunctionApp(project)) {
            counts(() -> deliver(cold, 40));
        }

        assertThat(requests).noneMatch(request -> request.matches("list .*/records"));
        assertThat(project.rows("silver", "count(*)")).containsExactly("9");
    }
}
