package io.silt.functions;

import static org.assertj.core.api.Assertions.assertThat;

import com.azure.messaging.eventhubs.EventData;
import com.azure.messaging.eventhubs.EventHubClientBuilder;
import com.azure.messaging.eventhubs.EventHubProducerClient;
import com.azure.messaging.eventhubs.models.SendOptions;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.testkit.FixtureHub;
import io.silt.testkit.FunctionsHost;
import io.silt.testkit.FunctionsWorker;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The real SDK's producer, a hub, Silt and Azurite. */
class EndToEndIT {
    private static final int PARTITIONS = 4;
    private static final int ROUNDS = 4;
    private static final int BATCH = 50;

    @TempDir
    Path folder;

    private final Lake lake = new Lake();

    private static Map<File, Long> filesIn(Path app) {
        return FileUtils.listFiles(app.toFile(), null, true).stream()
                .collect(Collectors.toMap(file -> file, File::lastModified));
    }

    @ParameterizedTest
    @CsvSource({"true, false", "false, true", "true, true"})
    void goldIsRightByPullByTriggerAndByBothAtOnce(boolean pull, boolean trigger) throws IOException {
        Path app = folder.resolve("app");
        FileUtils.copyDirectory(FunctionsHost.APP.toFile(), app.toFile());
        // Root ignores permissions, so the files are compared as well.
        Map<File, Long> deployed = filesIn(app);
        assertThat(app.toFile().setReadOnly()).isTrue();

        try (FixtureHub hub = new FixtureHub("telemetry", PARTITIONS);
                EventHubProducerClient producer = new EventHubClientBuilder()
                        .connectionString(hub.connectionString(), "telemetry")
                        .buildProducerClient()) {
            lake.settings.put(App.CONNECTION, hub.connectionString());
            try (FunctionsHost host = new FunctionsHost(app, lake.settings, folder.resolve("tmp"));
                    PipelineRuntime puller = lake.open()) {
                for (int round = 0; round < ROUNDS; round++) {
                    produce(producer, round);
                    CompletableFuture<Boolean> pulled = CompletableFuture.supplyAsync(
                            () -> pull && puller.executor().runAvailableNow(() -> false));
                    for (int partition = 0; trigger && partition < PARTITIONS; partition++) {
                        assertThat(host.deliver(
                                                partition,
                                                hub.events(partition, (long) round * BATCH, (round + 1L) * BATCH))
                                        .failure())
                                .isNull();
                    }
                    assertThat(pulled.join()).isEqualTo(pull);
                }
                if (trigger) {
                    FunctionsWorker.Outcome tick = host.tick();
                    assertThat(tick.failure()).isNull();
                    assertThat(tick.log())
                            .filteredOn(line -> line.contains("silt.status"))
                            .hasSize(3)
                            .allMatch(line -> line.contains("\"lagSeconds\":0,"));
                }
            }
        } finally {
            assertThat(app.toFile().setWritable(true)).isTrue();
        }
        assertThat(filesIn(app)).isEqualTo(deployed);
        assertThat(folder.resolve("workers.log")).content().doesNotContain("INFO");
        assertThat(
                        lake.query(
                                "SELECT count(*), count(DISTINCT body), (SELECT count(*) FROM silver.readings) FROM bronze.events"))
                .containsExactly("%1$s %1$s %1$s".formatted(PARTITIONS * ROUNDS * BATCH));
        lake.assertGoldEqualsARecomputation();
    }

    private static void produce(EventHubProducerClient producer, int round) {
        for (int partition = 0; partition < PARTITIONS; partition++) {
            String id = String.valueOf(partition);
            producer.send(
                    IntStream.range(round * BATCH, (round + 1) * BATCH)
                            .mapToObj(i -> new EventData(
                                    Lake.reading(id + "-" + i, i % 3, Lake.START.plusSeconds(10L * i), i % 40)))
                            .toList(),
                    new SendOptions().setPartitionId(id));
        }
    }
}
