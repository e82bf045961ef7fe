package io.silt;

import static io.silt.testing.Project.at;
import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.admin.CompatibilityCheck;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Resumes from tables and checkpoints as each format version stored them, in the middle of every kind of state. A
 * fixture is never written again; {@code -Dsilt.fixture=FILE} stores the one for a new version.
 */
class StoredFormatTest {
    private static final String TIME = "watermark: {column: t, delay: 2m}";
    private static final String TABLES = """
            bronze: {from: {eventHubs: {name: hub}}, tableProperties: {delta.checkpointInterval: 2}}
            silver: {from: [bronze, {files: {path: inbox}}], %1$s, %2$s, dedup: id, partitionBy: k}
            distinct: {from: {files: {path: inbox}}, %1$s, dedup: k}
            tumbling: {from: silver, %2$s, window: {size: 10m}, groupBy: k, aggregate: {n: count(*), mean: avg(v), spread: stddev(v), last: 'arg_max(id, t)'}}
            sliding: {from: silver, %2$s, window: {size: 10m, slide: 5m}, aggregate: {middle: median(v)}, outputMode: update}
            daily: {from: silver, %2$s, window: {size: 1 day, timeZone: Europe/Rome}, aggregate: {total: sum(v)}, outputMode: update}
            sessions: {from: silver, %2$s, window: {gap: 5m}, groupBy: k, aggregate: {n: count(*)}}
            totals: {from: silver, groupBy: k, aggregate: {most: max(v)}, outputMode: complete}
            joined: {from: silver, %2$s, join: {table: distinct, keys: k, %2$s, within: 3m, type: left}}
            latest: {from: silver, merge: {keys: k, sequenceBy: t, deleteWhen: v < 0}, changeDataFeed: true}
            versions: {from: silver, merge: {keys: k, sequenceBy: t, deleteWhen: v < 0, scd: 2}}
            followed: {from: {delta: {table: latest, readChangeFeed: true}}, aggregate: {total: sum(v)}, outputMode: update}
            """.formatted(Project.PARSE, TIME);

    @TempDir
    Path folder;

    private final MemoryHub hub = new MemoryHub(2);

    private Project project(String name) {
        return new Project(folder.resolve(name))
                .with(hub::in)
                .tables(TABLES)
                .file(event("a", "x", 1, 1), event("b", "y", 6, 2), "broken");
    }

    @ParameterizedTest
    @ValueSource(ints = 1)
    void aRunGoesOnAsIfItHadNeverStopped(int version) throws IOException {
        hub.send(0, at(7), event("c", "x", 7, 4));
        hub.send(1, at(8), event("d", "z", 8, -1));
        Project unbroken = project("unbroken").run();
        if (System.getProperty("silt.fixture") != null) {
            store(unbroken, Path.of(System.getProperty("silt.fixture")));
        }
        Project resumed = project("resumed");
        try (ZipInputStream fixture =
                new ZipInputStream(getClass().getResourceAsStream("format-" + version + ".zip"))) {
            for (ZipEntry file = fixture.getNextEntry(); file != null; file = fixture.getNextEntry()) {
                resumed.write(file.getName(), fixture.readAllBytes());
            }
        }
        assertThat(resumed.<List<CompatibilityCheck>>using(
                        opened -> opened.admin().checkCompatibility()))
                .hasSize(12)
                .allMatch(table -> table.verdict() == CompatibilityCheck.Verdict.CONTINUE);

        hub.send(0, at(9), event("c", "x", 7, 4));
        hub.send(1, at(9), event("e", "z", 7, 8));
        hub.send(1, at(40), event("f", "y", 40, 16));
        Stream.of(unbroken, resumed)
                .forEach(project -> project.file(event("g", "x", 9, 32), event("h", "w", 41, 64))
                        .run());

        for (String table : Stream.concat(
                        TABLES.lines().map(line -> line.replaceAll(":.*", "")), Stream.of("silver_quarantine"))
                .toList()) {
            assertThat(resumed.rows(table, "*")).as(table).isNotEmpty().isEqualTo(unbroken.rows(table, "*"));
        }
    }

    private static void store(Project project, Path zip) throws IOException {
        try (ZipOutputStream fixture = new ZipOutputStream(Files.newOutputStream(zip));
                Stream<Path> files = Files.walk(project.folder.resolve("lake"))) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                fixture.putNextEntry(
                        new ZipEntry(project.folder.relativize(file).toString()));
                Files.copy(file, fixture);
            }
        }
    }
}
