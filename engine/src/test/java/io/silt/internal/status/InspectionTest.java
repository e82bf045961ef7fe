package io.silt.internal.status;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.checkpoint.BatchHistory;
import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.execution.Environment;
import io.silt.internal.execution.TableOwnership;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.util.Json;
import io.silt.internal.util.Micros;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InspectionTest {
    private static final String WATERMARK = "watermark: {column: t, delay: 10 minutes}\n";
    private static final String WINDOWS = WATERMARK + "window: {size: 5 minutes}\naggregate: {n: count(*)}\n";

    @TempDir
    Path folder;

    /** From a cold process, which must change nothing. */
    private static JsonNode tables(Project project) {
        List<String> changes = new ArrayList<>();
        Environment watched = WatchedStorage.watch(project.environment(), (operation, key, call) -> {
            if (WatchedStorage.changesSomething(operation)) {
                changes.add(key);
            }
            call.run();
        });
        try (PipelineRuntime pipeline = project.open(watched)) {
            JsonNode tables =
                    pipeline.monitor().inspect(Inspection.Depth.STATUS).toJson().path("tables");
            assertThat(changes).isEmpty();
            return tables;
        }
    }

    private static List<String> reasons(Project project) {
        return tables(project).findValuesAsText("why");
    }

    private static Environment with(Project project, Map<String, String> settings) {
        return Environment.of(new Settings(settings)).withClock(project.clock);
    }

    @Test
    void itCountsOpenWindowsAndNamesTheEventThatClosesTheFirst() {
        Project project = new Project(folder).table(WINDOWS).file(event("a", "k", 1, 1), event("b", "k", 7, 1), "{");
        assertThat(reasons(project)).containsExactly("has not run yet");

        JsonNode out = tables(project.run()).get(0);
        assertThat(out.path("why").asText())
                .isEqualTo("2 windows open; the first closes once an event later than 2026-03-01 10:15 UTC arrives");
        assertThat(out.path("quarantined")).hasToString("{\"malformed\":1}");
        assertThat(out.path("lastBatch"))
                .hasToString("{\"number\":1,\"time\":\"2026-03-02T00:00:00Z\",\"inputRows\":3,\"outputRows\":0}");
        assertThat(out.path("stateRows").asLong()).isEqualTo(2);
        assertThat(out.path("stateBytes").asLong()).isPositive();

        assertThat(project.file(event("c", "k", 15.01, 1)).run().rows("out", "n"))
                .containsExactly("1");
    }

    @Test
    void itSaysWhenAllWasQuarantinedAndWhenATableIsRebuilt() {
        Project project = new Project(folder)
                .table(WATERMARK)
                .file("{\"id\":\"a\"}", "{\"id\":\"b\"}")
                .run();
        assertThat(reasons(project)).containsExactly("all 2 rows so far were quarantined (no_event_time)");
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.admin().restartTable("out");
        }
        assertThat(reasons(project)).containsExactly("is being rebuilt");
    }

    @Test
    void itTracesAWaitToItsCause() {
        MemoryHub hub = new MemoryHub(4);
        Project project = new Project(folder)
                .with(hub::in)
                .tables("bronze: {from: {eventHubs: {name: hub}}}\nsilver: {from: bronze}\ngold: {from: silver}");
        hub.send(3, Project.at(0), "a");
        project.clock.set(Project.at(1));
        assertThat(tables(project.run()).at("/0/lastBatch/inputRows").asLong()).isOne();

        hub.send(3, Project.at(2), "b");
        project.clock.set(Project.at(42));
        try (PipelineRuntime pipeline = project.open()) {
            assertThat(reasons(project))
                    .startsWith("its partition 3 is 40 minutes behind")
                    .endsWith("waits for bronze, whose partition 3 is 40 minutes behind");
            pipeline.admin().setPaused("silver", true);
        }
        assertThat(reasons(project)).endsWith("is paused", "waits for silver, which is paused");
    }

    @Test
    void itNamesTheSourceThatHoldsTheWatermark() {
        Project project = new Project(folder)
                .tables("out:\n"
                        + ("from: [{files: {path: inbox}}, {files: {path: history}}]\n" + Project.PARSE + "\n"
                                        + WINDOWS)
                                .indent(2))
                .file(event("a", "k", 60, 1))
                .fileIn("history", List.of(event("b", "k", 10, 1)))
                .run();
        assertThat(reasons(project))
                .containsExactly("its source 2 (files in history) holds the watermark at 2026-03-01 10:00 UTC; "
                        + "set watermark.idle if it has ended");
    }

    @Test
    void anErrorOutlivesItsProcessHoldsNoSecretAndGoesOnceTheTableWorks() throws IOException {
        Project project = new Project(folder)
                .table("sql: SELECT k::INTEGER AS n FROM input\nonError: fail")
                .file(event("a", "AccountKey=hunter2; opensesame", 1, 1));
        Environment owner = with(project, Map.of(TableOwnership.DEPLOYMENT, "prod", "KAFKA_PASSWORD", "opensesame"));
        try (PipelineRuntime pipeline = project.open(owner)) {
            assertThatThrownBy(() -> pipeline.executor().runDueAndMaintain(() -> false))
                    .hasMessageContaining("Could not convert");
        }
        project.clock.advance(Duration.ofMinutes(5));
        try (PipelineRuntime foreign = project.open()) {
            assertThatThrownBy(() -> foreign.executor().runDue(() -> false))
                    .hasMessageContaining("belongs to the deployment");
        }
        Path stored = folder.resolve("lake/_checkpoints/out/error.json");
        assertThat(Files.readString(stored)).doesNotContain("hunter2", "opensesame");
        JsonNode out = tables(project).get(0);
        assertThat(out.path("deployment").asText()).isEqualTo("prod");
        assertThat(out.at("/lastError/time").asText()).isEqualTo("2026-03-02T00:00:00Z");
        assertThat(out.at("/lastError/message").asText()).contains("Could not convert");

        try (PipelineRuntime pipeline = project.table("sql: SELECT TRY_CAST(k AS INTEGER) AS n FROM input")
                .open(owner)) {
            pipeline.executor().runDueAndMaintain(() -> false);
        }
        assertThat(stored).doesNotExist();
        assertThat(tables(project).at("/0/condition").asText()).isEqualTo("ok");
    }

    @Test
    void theHistoryStaysSmallAndARecordMayLackIt() {
        BatchRecord record = BatchRecord.first(
                0, new BatchRecord.Query("id", "t", Map.of(), false, Micros.NEVER, Micros.NEVER), Project.TEN);
        for (int batch = 0; batch < 200; batch++) {
            record = record.next(
                            Project.TEN, Map.of(), record.watermarkState().notBefore(Micros.of(Project.TEN)), Map.of())
                    .measured(100_000, 100_000, 0, Map.of(), 1_000_000_000);
        }
        String stored = Json.write(record);
        assertThat(stored).hasSizeLessThan(4500);
        assertThat(Json.read(stored.getBytes(UTF_8), BatchRecord.class).history())
                .isEqualTo(record.history());
        assertThat(record.history().recent()).hasSize(BatchHistory.LENGTH);
        byte[] without = stored.replaceFirst(",\"history\":.*", "}").getBytes(UTF_8);
        assertThat(Json.read(without, BatchRecord.class).history()).isEqualTo(BatchHistory.EMPTY);
    }
}
