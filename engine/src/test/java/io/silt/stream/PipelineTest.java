package io.silt.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.silt.InvalidPipelineException;
import io.silt.SiltException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PipelineTest {
    private static final Duration NO_LIMIT = ChronoUnit.FOREVER.getDuration();

    @TempDir
    Path folder;

    private Pipeline.Builder file(String tables) throws IOException {
        return Pipeline.builder(
                        Files.writeString(folder.resolve("pipeline.yaml"), "{storage: lake, tables: {" + tables + "}}"))
                .settings(Map.of());
    }

    @Test
    void aBatchIsCommittedOnceAndReportedEvenIfAnotherListenerFails() throws IOException {
        List<StreamingQueryProgress> heard = new CopyOnWriteArrayList<>();
        EventHubBatch batch = EventHubBatch.builder()
                .bodies(List.of("{\"v\": 1}".getBytes(UTF_8), "not JSON".getBytes(UTF_8)))
                .sequenceNumbers(List.of(0L, 1L))
                .enqueuedTimes("2025-03-01T10:00:00", "2025-03-01T11:00:00+01:00")
                .properties("[{}, {}]")
                .systemProperties("[{}, {}]")
                .partitionContext("{\"PartitionId\": \"3\"}")
                .build();
        assertThat(batch).returns("3", EventHubBatch::partition).returns(2, EventHubBatch::size);
        try (Pipeline pipeline =
                file("bronze: {from: {eventHubs: {name: hub}}}, silver: {from: bronze, parse: {columns: {v: long}}}")
                        .onProgress(progress -> {
                            throw new IllegalStateException("The listener is broken.");
                        })
                        .onProgress(heard::add)
                        .load()) {
            assertThat(pipeline.status())
                    .hasSize(2)
                    .allSatisfy(table -> assertThat(table.version()).isEmpty());
            assertThat(folder.resolve("lake")).doesNotExist();

            pipeline.ingest("hub", batch);
            pipeline.ingest("hub", batch);

            assertThat(heard)
                    .extracting(
                            StreamingQueryProgress::name,
                            StreamingQueryProgress::numInputRows,
                            StreamingQueryProgress::numOutputRows,
                            StreamingQueryProgress::numQuarantinedRows)
                    .containsExactly(tuple("bronze", 2L, 2L, 0L), tuple("silver", 2L, 1L, 1L));
            assertThat(pipeline.status())
                    .extracting(TableStatus::name, TableStatus::rows, TableStatus::lag)
                    .containsExactly(tuple("bronze", 2L, Duration.ZERO), tuple("silver", 1L, Duration.ZERO));
        }
    }

    @Test
    void closingStopsARunAfterItsBatchAndTheNextPipelineGoesOn() throws IOException {
        Path inbox = Files.createDirectories(folder.resolve("inbox"));
        Files.writeString(inbox.resolve("a"), "a");
        Files.writeString(inbox.resolve("b"), "b");
        String tables = "raw: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}}";
        AtomicReference<Pipeline> first = new AtomicReference<>();
        first.set(file(tables).onProgress(progress -> first.get().close()).load());

        assertThat(first.get().runAvailableNow(NO_LIMIT)).isFalse();
        assertThatThrownBy(first.get()::status).hasMessage("The pipeline is closed.");

        try (Pipeline next = file(tables).load()) {
            assertThat(next.status().get(0).rows()).isEqualTo(1);
            assertThat(next.runDue(NO_LIMIT)).isTrue();
            assertThat(next.status().get(0).rows()).isEqualTo(2);
        }
    }

    @Test
    void mistakesAreReportedAtOnce() {
        assertThatThrownBy(() -> file("t: {form: t}").load())
                .isInstanceOf(InvalidPipelineException.class)
                .hasMessageContaining("pipeline.yaml");
        assertThatThrownBy(() -> file("t: {from: t}").load().runDue(NO_LIMIT))
                .isInstanceOf(InvalidPipelineException.class)
                .hasMessageContaining("pipeline.yaml");
        assertThatThrownBy(() -> EventHubBatch.builder()
                        .partitionContext("{\"PartitionId\": \"0\"}")
                        .build())
                .isInstanceOf(SiltException.class)
                .hasMessageContaining("has no bodies");
    }
}
