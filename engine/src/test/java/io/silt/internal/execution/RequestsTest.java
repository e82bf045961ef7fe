package io.silt.internal.execution;

import static io.silt.testing.Project.at;
import static io.silt.testing.Project.event;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.runtime.PipelineRuntime;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Round trips dominate in the cloud, so one more for each batch fails the build. */
class RequestsTest {
    @Test
    void aDeliveryReachesGoldWithoutDownloadingItsOwnFiles(@TempDir Path folder) {
        List<String> requests = new CopyOnWriteArrayList<>();
        Project project = new Project(folder).onSimulatedTime(requests::add).tables("""
                bronze: {from: {eventHubs: {name: hub}}}
                silver: {from: bronze, %s, watermark: {column: t, delay: 1h}, dedup: id}
                gold: {from: silver, watermark: {column: t, delay: 1h}, window: {size: 5m}, aggregate: {n: count(*)}}""".formatted(Project.PARSE));
        MemoryHub hub = new MemoryHub(1);
        try (PipelineRuntime pipeline = project.open()) {
            for (int batch = 0; batch < 7; batch++) {
                requests.clear();
                pipeline.executor()
                        .ingest("hub", "0", List.of(hub.send(0, at(batch), event("e" + batch, "x", batch, 0))));
                pipeline.executor().runDownstream(() -> false);
            }
        }
        assertThat(requests)
                .filteredOn(request -> request.startsWith("open"))
                .allMatch(request -> request.contains("/_delta_log/"));
        Map<String, Long> counts =
                requests.stream().collect(groupingBy(request -> request.split(" ", -1)[0], counting()));
        assertThat(counts)
                .isEqualTo(Map.of(
                        "upload", 4L, "createExclusive", 4L, "list", 4L, "open", 12L, "lease", 2L, "delete", 2L));
    }
}
