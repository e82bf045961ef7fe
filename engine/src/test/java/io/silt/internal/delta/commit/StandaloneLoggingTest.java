package io.silt.internal.delta.commit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.delta.log.TransactionLog;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.TableMetadata;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Database;
import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/** An application that logs at INFO and commits through Silt, in a JVM of its own. */
class StandaloneLoggingTest {
    private static final Path BACKENDS = Path.of(System.getProperty("silt.root"), "engine/target/logging-backends");

    @TempDir
    Path folder;

    @Test
    void standaloneIsLoadedByTheFirstCommitAndLogsNoInfoLines() throws Exception {
        String output = run("slf4j-simple", "-verbose:class");

        assertThat(output.substring(0, output.indexOf("The table was read")))
                .doesNotContain("] io.delta.", "] org.apache.hadoop.", "] scala.");
        assertThat(output).contains("] io.delta.standalone.DeltaLog ");
        assertThat(output.lines().filter(line -> line.contains(" INFO ")))
                .containsExactly(
                        "[main] INFO application - The table was read",
                        "[main] INFO application - The commits were made");
    }

    @Tag("exhaustive")
    @ParameterizedTest
    @ValueSource(strings = {"slf4j-jdk14", "logback-classic logback-core", "log4j-api log4j-core log4j-slf4j2-impl"})
    void otherBackendsGetNoInfoLinesEither(String jars) throws Exception {
        Files.writeString(folder.resolve("logback.xml"), """
                <configuration>
                  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
                    <encoder><pattern>%level %logger %msg%n</pattern></encoder>
                  </appender>
                  <root level="info"><appender-ref ref="out"/></root>
                </configuration>""");

        assertThat(run(jars, "-Dlog4j2.level=INFO").lines().filter(line -> line.contains("INFO")))
                .satisfiesExactly(
                        first -> assertThat(first).endsWith("The table was read"),
                        last -> assertThat(last).endsWith("The commits were made"));
    }

    @Tag("exhaustive")
    @Test
    void debugLevelShowsThem() throws Exception {
        assertThat(run("slf4j-simple", "-Dorg.slf4j.simpleLogger.log.io.delta.standalone=debug"))
                .contains("Committed delta #2");
    }

    private String run(String backendJars, String flag) throws IOException, InterruptedException {
        String classPath = Stream.of(
                        Stream.of(folder.toString()),
                        Stream.of(backendJars.split(" "))
                                .map(jar -> BACKENDS.resolve(jar + ".jar").toString()),
                        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                                .filter(entry -> !entry.contains("slf4j-nop")))
                .flatMap(entries -> entries)
                .collect(joining(File.pathSeparator));
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        flag,
                        "-cp",
                        classPath,
                        Application.class.getName(),
                        folder.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    static final class Application {
        private Application() {}

        public static void main(String[] arguments) {
            try (Database database = new Database(null)) {
                Location table = new Location(new LocalStorage(Path.of(arguments[0])), "t");
                TransactionLog log = new TransactionLog(table, database, Clock.systemUTC());
                log.update();
                LoggerFactory.getLogger("application").info("The table was read");
                TableMetadata metadata = TableMetadata.create(Schema.of("n: long"), Instant.EPOCH);
                for (int commit = 0; commit < 3; commit++) {
                    log.commit(base -> Optional.of(new PendingCommit(
                            PendingCommit.Kind.STREAMING_UPDATE,
                            base.exists() ? null : metadata,
                            List.of(),
                            List.of(),
                            Map.of("count", base.version() + 1))));
                }
                LoggerFactory.getLogger("application").info("The commits were made");
            }
        }
    }
}
