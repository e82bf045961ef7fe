package io.silt.functions;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.examples.AnomalyScore;
import io.silt.testkit.FunctionsHost;
import io.silt.testkit.FunctionsWorker;
import io.silt.testkit.TriggerEvent;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StagedAppIT {
    private static final int PARTITIONS = 4;
    private static final int EVENTS = 240;

    @TempDir
    Path folder;

    private final Lake lake = new Lake();

    @Test
    void theTriggerIsBinaryBatchedAndRetriedForEver() {
        JsonNode function = FunctionsHost.function(FunctionsHost.APP, "ingest");
        JsonNode trigger = function.at("/bindings/0");
        assertThat(trigger.path("type").asText()).isEqualTo("eventHubTrigger");
        assertThat(trigger.path("cardinality").asText()).isEqualToIgnoringCase("many");
        assertThat(trigger.path("dataType").asText()).isEqualTo("binary");
        assertThat(function.at("/retry/maxRetryCount").asInt()).isEqualTo(5);
        assertThat(FunctionsHost.APP.resolve("host.json")).content().contains("minEventBatchSize");
    }

    @Test
    void aUsersTransformRunsFromAJarInLib() throws IOException {
        Path app = folder.resolve("app");
        FileUtils.copyDirectory(FunctionsHost.APP.toFile(), app.toFile());
        Files.copy(FunctionsHost.codeOf(AnomalyScore.class), app.resolve("lib/user.jar"));
        Files.writeString(
                app.resolve("pipeline.yaml"),
                Files.readString(app.resolve("pipeline.yaml"))
                        .replace("    dedup:", "    transform: io.silt.examples.AnomalyScore\n    dedup:"));
        try (FunctionsHost host = new FunctionsHost(app, lake.settings, folder.resolve("tmp"))) {
            assertThat(host.deliver(
                                    0,
                                    List.of(new TriggerEvent(
                                            0, Lake.START, Lake.reading("a", 1, Lake.START, 34), null)))
                            .failure())
                    .isNull();
        }
        assertThat(lake.query("SELECT score FROM silver.readings")).containsExactly("3.0");
    }

    @Test
    void theZipHasNoLocalSettingsAndNoClassTwice() throws IOException {
        try (ZipFile zip =
                new ZipFile(FunctionsHost.APP.resolve("../../silt-app.zip").toFile())) {
            assertThat(zip.stream().map(ZipEntry::getName))
                    .contains(
                            "host.json",
                            "pipeline.yaml",
                            "ingest/function.json",
                            "tick/function.json",
                            "run/function.json",
                            "report/function.json",
                            "status/function.json")
                    .noneMatch(name -> name.contains("local.settings") || name.contains("testkit"));
        }
        Map<String, String> owners = new HashMap<>();
        Set<String> clashes = new TreeSet<>();
        for (File jar : FileUtils.listFiles(FunctionsHost.APP.toFile(), new String[] {"jar"}, true)) {
            try (ZipFile zip = new ZipFile(jar)) {
                zip.stream()
                        .map(ZipEntry::getName)
                        .filter(name -> name.endsWith(".class") && !name.endsWith("module-info.class"))
                        .forEach(name -> Optional.ofNullable(owners.put(name, jar.getName()))
                                .ifPresent(other -> clashes.add(other + " and " + jar.getName())));
            }
        }
        assertThat(owners).containsKey("io/silt/functions/IngestFunction.class");
        assertThat(clashes).isEmpty();
    }

    private static TriggerEvent event(int partition, int sequence) {
        Instant time = Lake.START.plusMillis(sequence * 10_250L);
        // Every tenth reading is sent twice.
        int reading = sequence % 10 == 9 ? sequence - 1 : sequence;
        byte[] body =
                switch (sequence) {
                    case 3 -> new byte[0];
                    case 4 -> new byte[] {(byte) 0xc3, 0x28, 0, (byte) 0xff, '\n'};
                    default ->
                        Lake.reading(
                                partition + "-" + reading,
                                reading % 3,
                                Lake.START.plusSeconds(reading * 10L - partition),
                                reading % 40);
                };
        return new TriggerEvent(sequence, time, body, sequence % 2 == 0 ? null : "key");
    }

    private static List<TriggerEvent> events(int partition, int from, int until) {
        return IntStream.range(from, until)
                .mapToObj(sequence -> event(partition, sequence))
                .toList();
    }

    @Test
    void twoInstancesDeliverTheSamePartitionsAtOnceAndEachEventLandsOnce() {
        Random random = new Random(1);
        ExecutorService threads = Executors.newCachedThreadPool();
        try (FunctionsHost first = new FunctionsHost(FunctionsHost.APP, lake.settings, folder.resolve("first"));
                FunctionsHost second = new FunctionsHost(FunctionsHost.APP, lake.settings, folder.resolve("second"))) {
            for (int reached = 0; reached < EVENTS; reached += 30) {
                List<CompletableFuture<FunctionsWorker.Outcome>> round = new ArrayList<>();
                for (int partition = 0; partition < PARTITIONS; partition++) {
                    for (FunctionsHost host : List.of(first, second)) {
                        int id = partition;
                        // Each batch starts at or before the last one's end, and the two instances cut theirs
                        // differently.
                        List<TriggerEvent> batch = events(
                                id,
                                Math.max(0, reached - random.nextInt(20)),
                                Math.min(EVENTS, reached + 30 + random.nextInt(10)));
                        round.add(CompletableFuture.supplyAsync(() -> host.deliver(id, batch), threads));
                    }
                }
                assertThat(round.stream().map(CompletableFuture::join)).allSatisfy(outcome -> {
                    assertThat(outcome.failure()).isNull();
                    assertThat(outcome.log()).noneMatch(line -> line.contains("silt.failure"));
                });
            }
            assertThat(first.deliver(0, events(0, 0, EVENTS))).satisfies(repeat -> {
                assertThat(repeat.failure()).isNull();
                assertThat(repeat.log()).isEmpty();
            });
            assertThat(second.deliver(1, events(1, EVENTS + 2, EVENTS + 3)).failure())
                    .contains("Events 240 to 241 of partition 1 were not delivered");
            // Alone, so that no lease is in the way of its moving Gold to the end.
            assertThat(second.deliver(1, events(1, EVENTS, EVENTS + 1)).failure())
                    .isNull();
        } finally {
            threads.shutdown();
        }

        List<String> sent = IntStream.range(0, PARTITIONS)
                .boxed()
                .flatMap(partition -> events(partition, 0, partition == 1 ? EVENTS + 1 : EVENTS).stream()
                        .map(event -> "%s %s %s %s %s %s"
                                .formatted(
                                        partition,
                                        event.sequenceNumber(),
                                        event.sequenceNumber() * 100,
                                        event.enqueued(),
                                        event.partitionKey(),
                                        HexFormat.of().formatHex(event.body()))))
                .toList();
        assertThat(
                        lake.query(
                                "SELECT \"partition\", sequenceNumber, \"offset\", enqueuedTime, partitionKey, lower(hex(body)) FROM bronze.events ORDER BY 1, 2"))
                .isEqualTo(sent);
        assertThat(lake.query("SELECT DISTINCT properties, systemProperties FROM bronze.events"))
                .containsExactly("{site=Forlì, big=9007199254740993, none=null} {iothub-connection-device-id=pump}");
        assertThat(lake.query(
                        "SELECT reason, hex(body), count(*) FROM silver.readings_quarantine GROUP BY ALL ORDER BY ALL"))
                .containsExactly("malformed  4", "malformed C32800FF0A 4");
        lake.assertGoldEqualsARecomputation();
    }
}
