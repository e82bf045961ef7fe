package io.silt.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.execution.Environment;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.pipeline.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CurrentRuntimeTest {
    @TempDir
    Path folder;

    private final AtomicInteger closedHubs = new AtomicInteger();
    private final Environment environment =
            Environment.of(new Settings(Map.of())).withHubs(spec -> Optional.of(new EmptyHub()));

    private final class EmptyHub implements Hub {
        @Override
        public Description describe() {
            return new Description(Instant.EPOCH, List.of("0"));
        }

        @Override
        public Extent extent(String partition) {
            return new Extent(0, -1, Instant.EPOCH);
        }

        @Override
        public List<HubEvent> read(String partition, Range range) {
            return List.of();
        }

        @Override
        public void close() {
            closedHubs.incrementAndGet();
        }
    }

    /** Writes, as another engine would, the table that the pipeline reads. */
    private void writeForeign(String file, String columns) throws IOException {
        Files.writeString(Files.createDirectories(folder.resolve("inbox")).resolve(file), "{\"a\": 1, \"b\": 2}");
        Path other = Files.writeString(
                folder.resolve("other.yaml"),
                "{storage: other, tables: {t: {from: {files: {path: inbox}}, parse: {columns: {%s}}}}}"
                        .formatted(columns));
        try (PipelineRuntime pipeline =
                PipelineRuntime.open(other, environment, getClass().getClassLoader())) {
            pipeline.executor().runAvailableNow(() -> false);
        }
    }

    @Test
    void anOutdatedRuntimeIsReplacedAtOnceAndClosedAfterItsLastUse() throws IOException {
        writeForeign("1.json", "a: long");
        Files.writeString(
                folder.resolve("pipeline.yaml"),
                "{storage: lake, tables: {copy: {from: {delta: {path: other/t}}}, raw: {from: {eventHubs: {name: hub}}}}}");
        CurrentRuntime current = new CurrentRuntime(() -> PipelineRuntime.open(
                folder.resolve("pipeline.yaml"), environment, getClass().getClassLoader()));
        Shared.Use<PipelineRuntime> old = current.use();
        writeForeign("2.json", "a: long, b: long");
        assertThatThrownBy(() -> old.get().executor().runDueAndMaintain(() -> false))
                .hasMessageContaining("have changed");

        CompletableFuture<Void> running = new CompletableFuture<>();
        CompletableFuture<Void> finish = new CompletableFuture<>();
        CompletableFuture<?> run =
                CompletableFuture.supplyAsync(() -> old.get().executor().runDueAndMaintain(() -> {
                    running.complete(null);
                    finish.join();
                    return true;
                }));
        running.join();
        CompletableFuture<Shared.Use<PipelineRuntime>> next =
                CompletableFuture.supplyAsync(current::use, work -> new Thread(work).start());
        try {
            assertThat(next).succeedsWithin(Duration.ofSeconds(20)).isNotSameAs(old);
        } finally {
            finish.complete(null);
        }
        run.join();
        assertThat(closedHubs).hasValue(0);
        old.close();
        assertThat(closedHubs).hasValue(1);

        try (current;
                Shared.Use<PipelineRuntime> fresh = next.join()) {
            PipelineRuntime pipeline = fresh.get();
            pipeline.executor().runDueAndMaintain(() -> false);
            assertThat(pipeline.monitor().status().get(0).rows()).isEqualTo(2);
        }
    }
}
