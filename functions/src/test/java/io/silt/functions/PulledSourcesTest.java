package io.silt.functions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;

import com.microsoft.azure.functions.ExecutionContext;
import io.silt.stream.Pipeline;
import io.silt.testkit.KafkaTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PulledSourcesTest {
    @TempDir
    Path folder;

    @Test
    void eachTickPullsWhatIsNewInKafkaAndInFiles() throws IOException {
        LibraryLogs.silence();
        Path inbox = Files.createDirectories(folder.resolve("inbox"));
        Files.writeString(folder.resolve("pipeline.yaml"), """
                storage: lake
                tables:
                  streamed:
                    from: {kafka: {bootstrapServers: "${BROKERS}", topic: "${TOPIC}"}}
                    parse: {columns: {v: long}}
                  dropped:
                    from: {files: {path: inbox}}
                    parse: {columns: {v: long}}
                """);
        try (KafkaTopic topic = new KafkaTopic().create(2, Map.of())) {
            App app = new App(folder, Map.of("BROKERS", topic.broker.servers(), "TOPIC", topic.name));
            try (Pipeline pipeline = app.pipeline()) {
                for (int round = 1; round <= 2; round++) {
                    String json = "{\"v\": " + round + "}";
                    topic.send(List.of(topic.record(round - 1, Instant.now(), json)));
                    Files.writeString(inbox.resolve(round + ".json"), json);

                    new TickFunction(() -> app).tick("", mock(ExecutionContext.class, RETURNS_DEEP_STUBS));

                    assertThat(pipeline.status().stream().map(table -> table.name() + " " + table.rows()))
                            .containsExactlyInAnyOrder(
                                    "streamed_raw " + round, "streamed " + round, "dropped " + round);
                }
            }
        }
    }
}
