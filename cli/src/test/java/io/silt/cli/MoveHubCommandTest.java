package io.silt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.pipeline.Settings;
import io.silt.testkit.FixtureHub;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MoveHubCommandTest {
    private static final Instant TIME = Instant.parse("2026-03-01T10:00:00Z");

    private static String silt(FixtureHub hub, int expectedCode, String... arguments) {
        StringWriter output = new StringWriter();
        PrintWriter writer = new PrintWriter(output);
        Settings settings = new Settings(Map.of("EventHub", hub.connectionString()));
        int code = new Main(new Terminal(writer, writer, false), settings).execute(arguments);
        assertThat(code).as(output.toString()).isEqualTo(expectedCode);
        return output.toString();
    }

    @Test
    void aFailoverIsRefusedShownAndThenAccepted(@TempDir Path folder) throws IOException {
        String pipeline = Files.writeString(
                        folder.resolve("pipeline.yaml"),
                        "{storage: lake, tables: {bronze: {from: {eventHubs: {name: hub}}}}}")
                .toString();
        try (FixtureHub primary = new FixtureHub("hub", 2);
                FixtureHub replica = new FixtureHub("hub", 2)) {
            primary.append(0, TIME, "a".getBytes(UTF_8));
            primary.append(0, TIME.plusSeconds(1), "b".getBytes(UTF_8));
            replica.append(0, TIME, "a".getBytes(UTF_8));
            replica.append(0, TIME.plusSeconds(2), "c".getBytes(UTF_8));
            silt(primary, 0, "run", pipeline, "--available-now");

            assertThat(silt(replica, 1, "run", pipeline, "--available-now")).contains("silt move-hub");
            assertThat(silt(replica, 0, "status", pipeline)).contains("move-hub");
            assertThat(silt(replica, 1, "move-hub", pipeline, "bronze")).contains("Add --same-events");
            assertThat(silt(replica, 0, "move-hub", pipeline, "bronze", "--same-events"))
                    .contains("Moved bronze. The next run goes on after");
            assertThat(silt(replica, 0, "move-hub", pipeline, "bronze")).contains("nothing to move");
            silt(replica, 0, "run", pipeline, "--available-now");
            assertThat(silt(replica, 0, "sql", pipeline, "SELECT body FROM bronze ORDER BY body", "--format", "csv")
                            .lines())
                    .containsExactly("body", "a", "b", "c");
        }
    }
}
