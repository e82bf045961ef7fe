package io.silt.internal.source;

import static io.silt.testing.Project.at;
import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnionTest {
    private static final String FOLDERS = "[{files: {path: inbox, maxFilesPerTrigger: 1}}, {files: {path: fast}}]";
    private static final String GOLD =
            "gold: {from: silver, watermark: {column: t, delay: 1m}, window: {size: 5m}, aggregate: {n: count(*)}}\n";
    private static final String SILVER =
            "silver: {from: %s, " + Project.PARSE + ", watermark: {column: t, delay: 1m%s}, dedup: id}\n" + GOLD;

    @TempDir
    Path folder;

    private static void requireNothingLate(Project project) {
        assertThat(Stream.of("silver_quarantine", "gold_quarantine")
                        .flatMap(table -> project.rows(table, "detail").stream()))
                .isEmpty();
    }

    @Test
    void theSlowestHoldsEveryWatermarkUntilItIsIdle() {
        Project project = new Project(folder)
                .tables(SILVER.formatted(FOLDERS, ", idle: 1 hour"))
                .file(event("a", "x", 1, 0))
                .fileIn("fast", List.of(event("b", "x", 60, 0)))
                .run()
                .file(event("c", "x", 2, 0), event("d", "x", 7, 0))
                .run();
        assertThat(project.rows("gold", "window_start, n")).containsExactly("10:00 2");

        project.clock.advance(Duration.ofHours(2));
        project.fileIn("fast", List.of(event("e", "x", 70, 0))).run();
        assertThat(project.rows("gold", "window_start, n")).containsExactly("10:00 2", "10:05 1", "11:00 1");
        requireNothingLate(project.refresh("silver"));
    }

    @Test
    void aBacklogInOneSourceOfARawTableMakesNoRowLate() {
        Project project = new Project(folder)
                .tables("bronze: {from: " + FOLDERS + "}\n" + SILVER.formatted("bronze", ""))
                .file(event("a", "x", 1, 0))
                .file(event("b", "x", 2, 0))
                .file(event("c", "x", 7, 0))
                .fileIn("fast", List.of(event("d", "x", 60, 0)))
                .run();
        assertThat(project.rows("gold", "window_start, n")).containsExactly("10:00 2", "10:05 1");
        requireNothingLate(project);
    }

    @Test
    void aRegionalHubHoldsWhileItIsBehindButNotWhileItIsQuiet() {
        Map<String, MemoryHub> hubs = Map.of("EventHub", new MemoryHub(1), "East", new MemoryHub(1));
        Project project = new Project(folder)
                .with(real ->
                        real.withHubs(hub -> Optional.of(hubs.get(((SourceSpec.FromEventHubs) hub).connection()))))
                .tables(SILVER.formatted("[{eventHubs: {name: hub}}, {eventHubs: {name: hub, connection: East}}]", ""));
        hubs.get("East").send(0, at(1), event("a", "x", 1, 0));
        HubEvent west = hubs.get("EventHub").send(0, at(60), event("b", "x", 60, 0));
        HubEvent later = hubs.get("EventHub").send(0, at(61), event("c", "x", 61, 0));
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().ingest("hub", "0", List.of(west, later));
            pipeline.executor().runDownstream(() -> false);
            assertThat(project.rows("silver", "id")).contains("b");
            pipeline.executor().runDueAndMaintain(() -> false);
        }
        assertThat(project.rows("silver_raw_east", "sequenceNumber")).containsExactly("0");
        assertThat(project.rows("gold", "window_start, n")).containsExactly("10:00 1");
        requireNothingLate(project);
    }

    @Test
    void columnsMatchByName() {
        String tables = """
                a: {from: {files: {path: inbox}}, parse: {columns: {id: string, v: long}}, sql: 'SELECT v, id FROM input'}
                b: {from: {files: {path: inbox}}, parse: {columns: {ID: string, k: %s}}, sql: 'SELECT ID, k AS %s FROM input'}
                out: {from: [a, b]}""";
        Project project = new Project(folder)
                .tables(tables.formatted("string", "k"))
                .file(event("a", "x", 0, 1))
                .run();
        assertThat(project.rows("out", "*")).containsExactly("1 a null", "null a x");
        assertThatThrownBy(project.tables(tables.formatted("string", "v"))::open)
                .hasMessageContaining("the column 'v' is long, and in a later one string");
    }
}
