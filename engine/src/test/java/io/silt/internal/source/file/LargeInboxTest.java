package io.silt.internal.source.file;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.runtime.PipelineRuntime;
import io.silt.testing.AgedLake;
import io.silt.testing.AgedLake.Invented;
import io.silt.testing.AgedLake.Tick;
import io.silt.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An inbox whose files are invented, on a simulated clock. Each tick is a cold start. */
class LargeInboxTest {
    private static final Duration TICK = Duration.ofMinutes(8);
    // Stops a listing after its first batch.
    private static final Duration SHORT = Duration.ofSeconds(10);
    private static final String WINDOWS =
            ", watermark: {column: t, delay: 1s, idle: 1m}, window: {size: 1 day}, aggregate: {n: count(*)}";

    @TempDir
    Path folder;

    private Project project;
    private AgedLake lake;

    @BeforeEach
    void create() {
        project = new Project(folder);
        lake = new AgedLake(project);
        table("");
    }

    private void table(String steps) {
        project.tables("out: {from: {files: {path: inbox/*.json}}, " + Project.PARSE + steps + "}");
    }

    /** Only some of the names are input, which keeps a test short. A file's row has its age, and so has its time. */
    private void invent(int names, int every, IntUnaryOperator age) {
        lake.invent(
                "inbox",
                new Invented(
                        names,
                        i -> (1_000_000 + i) + (i % every == 0 ? ".json" : ".txt"),
                        i -> Project.TEN.plusMillis(age.applyAsInt(i)),
                        i -> i % every != 0
                                ? new byte[0]
                                : "{\"v\":%s,\"t\":\"2026-03-01T10:00:00Z\"}\n"
                                        .formatted(age.applyAsInt(i))
                                        .getBytes(UTF_8)));
    }

    private Path arrive(String name, String content) {
        Path file = project.write("inbox/" + name + ".json", content.getBytes(UTF_8));
        assertThat(file.toFile().setLastModified(project.clock.millis())).isTrue();
        return file;
    }

    private Path arrive(String name) {
        return arrive(name, event(name, "k", 1, -1) + "\n");
    }

    private Tick tick(Duration budget) {
        project.clock.advance(Duration.ofMinutes(1));
        return lake.tick(budget);
    }

    private long rowsRead() {
        return project.progress.stream()
                .mapToLong(batch -> batch.rows().input())
                .sum();
    }

    private List<String> arrivals() {
        return project.sql("SELECT id FROM out WHERE v = -1");
    }

    @Test
    void aSmallInboxIsListedOnceARun() {
        table(WINDOWS);
        List<String> listings = new ArrayList<>();
        lake.beforeRequest(request -> Optional.of(request)
                .filter(any -> request.matches("list .*/inbox"))
                .ifPresent(listings::add));
        arrive("a");
        try (PipelineRuntime warm = project.open()) {
            for (int run = 1; run <= 3; run++) {
                project.clock.advance(Duration.ofMinutes(1));
                warm.executor().runDue(() -> false);
                assertThat(listings).hasSize(run);
            }
        }
        assertThat(rowsRead()).isEqualTo(1);
    }

    @Test
    void aListingThatIsCutShortAndRefusedKeepsTheOrder() {
        invent(45_000, 500, i -> 45_000 - i);
        assertThat(tick(SHORT).time()).isLessThan(SHORT.plusSeconds(45));
        lake.forgetCursors();
        tick(SHORT);
        tick(SHORT);
        assertThat(rowsRead()).isZero();

        assertThat(tick(TICK).names()).isLessThan(6_000);

        assertThat(project.sql("SELECT v FROM out"))
                .isEqualTo(IntStream.rangeClosed(1, 90)
                        .mapToObj(i -> String.valueOf(i * 500))
                        .toList());
        // Its newest files do not come last, so all of it is listed each time.
        arrive("1000000a");
        tick(TICK);
        assertThat(arrivals()).containsExactly("1000000a");
    }

    @Test
    void anInboxThatGrowsAtItsEndIsWatchedThere() {
        readAndWatch(30_000, 100, 1);
        arrive("1012345a");
        for (int round = 0; arrivals().size() < 2; round++) {
            assertThat(round).isLessThan(6);
            project.clock.advance(Duration.ofMinutes(5));
            tick(TICK);
        }
        assertThat(rowsRead()).isEqualTo(302);
    }

    @Test
    @Tag("exhaustive")
    void threeHundredThousandFilesAreReadOnceAndThenCostLittle() {
        readAndWatch(300_000, 1, 16);
    }

    private void readAndWatch(int names, int every, int mostTicks) {
        invent(names, every, i -> i);
        for (int ticks = 0; rowsRead() < names / every; ticks++) {
            assertThat(ticks).isLessThan(mostTicks);
            assertThat(tick(TICK).time()).isLessThan(TICK.plusSeconds(45));
        }
        // This one shortens the tail.
        tick(TICK);
        Tick idle = tick(TICK);
        assertThat(idle.names()).isLessThan(2_100);
        assertThat(idle.count("createExclusive")).isZero();

        arrive("2000000");
        Tick busy = tick(TICK);
        assertThat(busy.names()).isLessThan(2_100);
        assertThat(arrivals()).containsExactly("2000000");
        assertThat(project.sql("SELECT count(*), count(DISTINCT v) FROM out WHERE v >= 0"))
                .containsExactly(names / every + " " + names / every);
    }

    @Test
    void aRunOnDemandMissesNothingBehindTheCursor() {
        invent(25_000, 1000, i -> i);
        tick(SHORT);
        arrive("1000000a");
        project.run();
        assertThat(rowsRead()).isEqualTo(26);
        arrive("1000000b");
        project.run();
        assertThat(rowsRead()).isEqualTo(27);
    }

    @Test
    void aFoundFileThatIsRemovedOrRefusedHoldsNoOtherUp() throws IOException {
        invent(25_000, 1000, i -> 25_000 - i);
        Path removed = arrive("1000000a");
        arrive("1000000b", "PAR1" + "\0".repeat(20) + "PAR1");
        tick(SHORT);
        Files.delete(removed);
        assertThatThrownBy(() -> tick(TICK)).hasMessageContaining("1000000a.json was removed");
        assertThatThrownBy(() -> tick(TICK)).hasMessageContaining("1000000b.json");
        arrive("1000000c");
        assertThatThrownBy(() -> tick(TICK)).hasMessageContaining("1000000b.json");
        assertThat(rowsRead()).isEqualTo(26);
    }

    @Test
    void aWatermarkWaitsForAWholeListing() {
        table(WINDOWS);
        invent(25_000, 1000, i -> i);
        project.clock.set(Project.at(2));
        tick(TICK);
        tick(SHORT);

        // While the listing is interrupted, a file comes behind the cursor and a newer one ahead of it.
        arrive("1000000a");
        project.clock.advance(Duration.ofDays(2));
        arrive("2000000", event("next day", "k", 24 * 60, 0) + "\n");
        tick(TICK);
        assertThat(project.rows("out", "n")).isEmpty();

        tick(TICK);
        assertThat(project.rows("out", "n")).containsExactly("26");
        tick(TICK);
        assertThat(project.rows("out", "n")).containsExactly("1", "26");
    }
}
