package io.silt.internal.admin;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.delta.commit.LogFiles;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StorageException;
import io.silt.internal.util.Threads;
import io.silt.testing.AgedLake;
import io.silt.testing.AgedLake.Invented;
import io.silt.testing.AgedLake.Tick;
import io.silt.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Maintenance of a table whose log and garbage are invented, on a simulated clock. */
class AgedVacuumTest {
    private static final Duration TICK = Duration.ofMinutes(8);
    private static final Duration SLICE = Duration.ofSeconds(2);
    private static final String TABLE =
            "a: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, " + Project.PARSE + "%s}\n";
    private static final byte[] COMMIT = "{\"commitInfo\":{}}\n".getBytes(UTF_8);

    @TempDir
    Path folder;

    private Project project;
    private AgedLake lake;
    private Invented log;
    private Invented orphans;
    private int events;

    @BeforeEach
    void create() {
        project = new Project(folder).tables(TABLE.formatted(", tableProperties: {delta.checkpointInterval: 2}"));
        lake = new AgedLake(project);
    }

    private Project deliver() {
        return project.file(event("e" + events, "k", events, events++));
    }

    private static String padded(long number) {
        return StringUtils.leftPad(String.valueOf(number), 20, '0');
    }

    /** Moves the table's three rows to the end of a long log, which has a checkpoint for each 100 commits. */
    private void age(int commits, int expired, int orphanCount) throws IOException {
        IntStream.range(0, 3).forEach(i -> deliver());
        project.run().clock.advance(Duration.ofDays(60));
        Path real = folder.resolve("lake/a/_delta_log");
        byte[] checkpoint = Files.readAllBytes(real.resolve(LogFiles.checkpointName(2)));
        FileUtils.cleanDirectory(real.toFile());
        Location files = project.environment().storage().resolve("lake/a/_delta_log", folder);
        files.child(LogFiles.checkpointName(commits)).write(checkpoint);
        files.child(LogFiles.commitName(commits)).write(COMMIT);
        files.child(LogFiles.commitName(commits + 1))
                .write("{\"txn\":{\"appId\":\"%s\",\"version\":%s}}\n"
                        .formatted(LogKeys.VERSION, commits + 1)
                        .getBytes(UTF_8));
        new LogFiles(files).noteCheckpoint(commits, 1);
        Instant old = project.clock.instant().minus(Duration.ofDays(31));
        Instant recent = project.clock.instant().minus(Duration.ofDays(20));
        log = lake.invent(
                "lake/a/_delta_log",
                new Invented(
                        commits / 100 * 101,
                        i -> i % 101 == 0
                                ? padded(i / 101 * 100L) + ".checkpoint.parquet"
                                : padded(i - i / 101 - 1) + ".json",
                        i -> i - i / 101 <= expired ? old : recent,
                        i -> COMMIT));
        orphans = lake.invent(
                "lake/a", new Invented(orphanCount, i -> "part-" + padded(i) + ".parquet", i -> old, i -> COMMIT));
    }

    private boolean isVacuumed() {
        return Files.exists(folder.resolve("lake/_checkpoints/a/vacuumed"));
    }

    private List<Tick> untilVacuumed(int most, Supplier<Tick> tick) {
        List<Tick> ticks = new ArrayList<>();
        while (!isVacuumed()) {
            assertThat(ticks).hasSizeLessThan(most);
            ticks.add(tick.get());
            project.clock.advance(Duration.ofMinutes(1));
        }
        return ticks;
    }

    private void assertOnlyGarbageWent(int firstKept) {
        assertThat(orphans.left()).isZero();
        assertThat(log.firstLeft()).isEqualTo(LogFiles.checkpointName(firstKept));
        assertThat(log.wasEverBroken()).isFalse();

        assertThat(deliver().run().rows("a", "id")).containsExactly("e0", "e1", "e2", "e3");
    }

    private Tick slice(PipelineRuntime warm) {
        return lake.within(SLICE, stop -> warm.executor().maintain(stop));
    }

    @Test
    void coldTicksFinishAVacuumWithoutListingTheRetainedLog() throws IOException {
        vacuumInColdTicks(30_050, 60_000, 3);
    }

    @Test
    @Tag("exhaustive")
    void coldTicksMakeUpForLongNeglect() throws IOException {
        vacuumInColdTicks(200_050, 300_000, 12);
    }

    private void vacuumInColdTicks(int expired, int orphanCount, int mostTicks) throws IOException {
        age(1_000_000, expired, orphanCount);

        List<Tick> ticks = untilVacuumed(mostTicks, () -> lake.tick(TICK));

        assertThat(ticks).hasSizeGreaterThan(1).allMatch(tick -> tick.time().compareTo(TICK.plusSeconds(3)) < 0);
        assertThat(ticks.stream().mapToLong(Tick::names).sum()).isLessThan((long) (1.1 * (expired + orphanCount)));
        assertThat(project.stored("_checkpoints/a")).doesNotContain("vacuuming.json");
        assertOnlyGarbageWent(expired / 100 * 100);
    }

    @Test
    void slicesOfTwoSecondsKeepTheirPlanAndTheirPage() throws IOException {
        age(1_000_000, 550, 5_000);
        List<String> requests = new CopyOnWriteArrayList<>();
        try (PipelineRuntime warm = project.open()) {
            slice(warm);
            lake.beforeRequest(requests::add);
            List<Tick> slices = untilVacuumed(25, () -> slice(warm));
            assertThat(slices).allMatch(slice -> slice.time().compareTo(Duration.ofMillis(4500)) < 0);
            assertThat(slices.stream().mapToLong(Tick::names).sum()).isLessThan(7_000);
        }
        // Once more after a quarter of an hour.
        assertThat(requests)
                .filteredOn(request -> request.matches("write .*/clock"))
                .hasSizeLessThanOrEqualTo(1);
        assertOnlyGarbageWent(500);
    }

    @Test
    void twoInstancesFailuresAndRefusedCursorsLeaveTheLogWhole() throws IOException {
        age(10_000, 3_050, 3_000);
        Random random = new Random(1);
        try (PipelineRuntime one = project.open();
                PipelineRuntime other = project.open()) {
            lake.beforeRequest(request -> {
                if (request.startsWith("delete") && random.nextInt(1500) == 0) {
                    throw new StorageException("injected", null);
                }
            });
            untilVacuumed(300, () -> {
                if (random.nextInt(8) == 0) {
                    lake.forgetCursors();
                }
                return lake.within(
                        Duration.ofSeconds(10),
                        stop -> Threads.each(
                                List.of(one, other), each -> each.executor().maintain(stop)));
            });
        }
        lake.beforeRequest(request -> {});
        assertOnlyGarbageWent(3_000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"{\"stage\":\"LOG\",\"subfolders\":[],\"cursor\":\"0:%s/00000000000000000150.json\"}", "{", "{}"
            })
    void progressThatIsStaleOrDamagedLeavesNoGap(String note) throws IOException {
        age(1_000, 350, 0);
        String key = project.environment()
                .storage()
                .resolve("lake/a/_delta_log", folder)
                .key();
        project.write(
                "lake/_checkpoints/a/vacuuming.json", note.replace("%s", key).getBytes(UTF_8));

        lake.tick(TICK);

        assertThat(log.firstLeft()).isEqualTo(LogFiles.checkpointName(300));
        assertThat(log.wasEverBroken()).isFalse();
    }

    @Test
    void aStreamThatIsFarBehindKeepsAllFilesAndCostsNoTime() throws IOException {
        project.tables(TABLE.formatted(", tableProperties: {delta.checkpointInterval: 2}")
                + "b: {from: a, trigger: availableNow}");
        age(1_000_000, 500_050, 100);

        assertThat(lake.tick(TICK).time()).isLessThan(Duration.ofSeconds(10));

        assertThat(isVacuumed()).isTrue();
        assertThat(orphans.left()).isEqualTo(100);
        assertThat(log.firstLeft()).isEqualTo(LogFiles.checkpointName(0));
    }

    @Test
    void partitionsAreVacuumedAndNestedTablesAreNot() {
        deliver().run();
        List<Path> garbage = Stream.of("k=1/", "k=2/d=1/", "_change_data/k=1/", "Zz/")
                .map(this::oldFile)
                .toList();
        List<Path> nested =
                Stream.of("eu/", "eu/k=1/", "k=3/").map(this::oldFile).toList();
        Stream.of("eu", "k=3")
                .forEach(table -> project.write("lake/a/" + table + "/_delta_log/" + LogFiles.commitName(0), COMMIT));
        project.clock.advance(Duration.ofDays(8));

        lake.tick(TICK);

        assertThat(garbage).noneMatch(Files::exists);
        assertThat(nested).allMatch(Files::exists);
    }

    private Path oldFile(String subfolder) {
        Path file = project.write("lake/a/" + subfolder + "part-1.parquet", COMMIT);
        assertThat(file.toFile().setLastModified(0)).isTrue();
        return file;
    }

    @Test
    void aClockThatIsAheadRemovesNothingEarly() {
        Project ahead = new Project(folder.resolve("ahead")).tables(TABLE.formatted(""));
        ahead.file(event("e", "k", 0, 0)).run();
        Path inFlight = ahead.write("lake/a/part-1.parquet", COMMIT);
        ahead.clock.set(Instant.now().plus(Duration.ofDays(30)));

        ahead.run();

        assertThat(ahead.stored("_checkpoints/a")).contains("vacuumed");
        assertThat(inFlight).exists();
    }

    @Test
    void upkeepOfASteadyTableIsSmallBesideItsCommits() {
        project.tables(TABLE.formatted(""));
        List<Tick> slices = new ArrayList<>();
        try (PipelineRuntime warm = project.open()) {
            for (int minute = 0; minute < 7; minute++) {
                for (int batch = 0; batch < 6; batch++) {
                    deliver().clock.advance(Duration.ofSeconds(10));
                    warm.executor().runDue(() -> false);
                }
                slices.add(lake.within(
                        SLICE,
                        stop -> assertThat(warm.executor().maintain(stop)).isTrue()));
            }
        }
        assertThat(slices.subList(1, 7))
                .filteredOn(slice -> slice.requests().isEmpty())
                .hasSize(4);
        // Each of the 42 commits took two writes for the table alone.
        assertThat(slices.stream()
                        .mapToLong(
                                slice -> slice.count("upload") + slice.count("createExclusive") + slice.count("write"))
                        .sum())
                .isEqualTo(4);
    }
}
