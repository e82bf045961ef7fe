package io.silt;

import static io.silt.testing.Project.PARSE;
import static io.silt.testing.Project.at;
import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.admin.Refresh;
import io.silt.internal.checkpoint.LastError;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.ParquetFile;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StorageException;
import io.silt.internal.util.Micros;
import io.silt.stream.Silt;
import io.silt.stream.Trigger;
import io.silt.testing.CaptureFiles;
import io.silt.testing.Fixtures;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import io.silt.testkit.FixtureHub;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Resumes from work that format 1 left unfinished. Each test starts with the steps that made its fixture, which is never
 * written again. With {@link StoredFormatTest}, they hold every kind of stored JSON.
 */
class StoredWorkTest {
    private static final String FILES = "from: {files: {path: inbox, maxFilesPerTrigger: 1}}, " + PARSE;
    private static final String TIME = "watermark: {column: t, delay: 0}";
    private static final String WINDOWS = "window: {size: 10m}, aggregate: {total: sum(v)}";

    @TempDir
    Path folder;

    private Project stored(String name, Consumer<Project> making) {
        return Fixtures.open(name, folder, making);
    }

    private static Project later(Project project, String... lines) {
        return project.bytes("inbox/later.jsonl", String.join("\n", lines).getBytes(UTF_8));
    }

    /** Runs until the storage refuses a commit to any table but the first. */
    private static void withoutPublishing(Project project, String first, Consumer<PipelineRuntime> work) {
        try (PipelineRuntime pipeline =
                project.open(WatchedStorage.watch(project.environment(), (operation, key, call) -> {
                    if (operation.equals("createExclusive")
                            && key.matches(".*/lake/(?!" + first + "/)\\w+/_delta_log/.*")) {
                        throw new StorageException("The storage is down.", null);
                    }
                    call.run();
                }))) {
            assertThatThrownBy(() -> work.accept(pipeline)).hasMessageContaining("The storage is down.");
        }
    }

    private static void runOneBatchOf(Project project, String table) {
        project.progress.clear();
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().catchUpTable(table, () -> !project.progress.isEmpty());
        }
    }

    private static void tickAt(Project project, double minutes) {
        project.clock.set(at(minutes));
        project.using(pipeline -> pipeline.executor().runDueAndMaintain(() -> false));
    }

    @Test
    void aRefreshUnderWay() {
        String tables = "silver: {" + FILES + ", sql: 'SELECT id, t, v * %s AS v FROM input'}\n"
                + "gold: {from: silver, aggregate: {total: sum(v)}, outputMode: complete}";
        Project project = stored("refresh", made -> {
            made.tables(tables.formatted(1))
                    .file(event("a", "x", 1, 1), "broken")
                    .file(event("b", "x", 2, 2))
                    .run()
                    .tables(tables.formatted(10));
            made.progress.clear();
            made.using(pipeline -> pipeline.admin().refresh("silver", () -> !made.progress.isEmpty()));
        });
        assertThat(project.rows("silver", "v")).containsExactly("1", "2");

        assertThat(project.run().rows("silver", "v")).containsExactly("10", "20");
        assertThat(project.rows("gold", "total")).containsExactly("30");
        assertThat(project.rows("silver_quarantine", "body")).containsExactly("broken");
    }

    @Test
    void aPartialRefreshThatHasYetToTakeOver() {
        String tables = "out: {" + FILES + ", " + TIME + ", window: {size: 10m}, aggregate: {total: sum(v) * %s}}";
        Project project = stored("take-over", made -> {
            made.tables(tables.formatted(1))
                    .file(event("a", "x", 1, 1), event("b", "x", 11, 2), event("c", "x", 21, 4))
                    .run()
                    .tables(tables.formatted(10));
            withoutPublishing(
                    made,
                    "none",
                    pipeline -> pipeline.admin()
                            .refresh(
                                    pipeline.admin().planRefresh(new Refresh.Request("out", at(10), false)),
                                    () -> false));
        });
        assertThat(project.rows("out", "window_start, total")).containsExactly("10:00 1", "10:10 2");

        assertThat(project.run().rows("out", "window_start, total")).containsExactly("10:00 1", "10:10 20");
    }

    @Test
    void batchesThatAreCommittedButNotPublished() {
        Project project = stored("unpublished", made -> {
            made.tables("""
                    silver: {%s}
                    appended: {from: silver, partitionBy: k, expect: {small: v < 8}}
                    upserted: {from: silver, groupBy: k, aggregate: {total: sum(v)}, outputMode: update}
                    replaced: {from: silver, aggregate: {total: sum(v)}, outputMode: complete}
                    """.formatted(FILES))
                    .file(event("a", "x", 1, 1), event("b", "y", 1, 2))
                    .run()
                    .file(event("c", "x", 2, 4), event("d", "z", 2, 8));
            withoutPublishing(made, "silver", pipeline -> pipeline.executor().runAvailableNow(() -> false));
        });
        assertThat(project.rows("appended", "id")).containsExactly("a", "b");
        assertThat(project.rows("upserted", "k, total")).containsExactly("x 1", "y 2");

        assertThat(project.run().rows("appended", "id, k")).containsExactly("a x", "b y", "c x");
        assertThat(project.rows("appended_quarantine", "reason")).containsExactly("expectation");
        assertThat(project.rows("upserted", "k, total")).containsExactly("x 5", "y 2", "z 8");
        assertThat(project.rows("replaced", "total")).containsExactly("15");
        assertThat(project.progress).as("nothing is computed again").isEmpty();
    }

    private void forEachBatch(BatchWriter writer) {
        try (Silt silt = Silt.open(folder.resolve("lake").toString(), Map.of())) {
            silt.readStream()
                    .files(folder.resolve("inbox").toString())
                    .parseJson("id string")
                    .selectExpr("id")
                    .writeStream()
                    .queryName("alerts")
                    .trigger(Trigger.availableNow())
                    .foreachBatch(writer)
                    .awaitTermination();
        }
    }

    @Test
    void aBatchThatUserCodeHasYetToTake() {
        Project project = stored("undelivered", made -> {
            made.file(event("a", "x", 1, 1));
            assertThatThrownBy(() -> forEachBatch((rows, batch) -> {
                        throw new IllegalStateException("database down");
                    }))
                    .hasMessageContaining("database down");
        });
        later(project, event("b", "x", 2, 2));
        List<String> calls = new ArrayList<>();

        forEachBatch((rows, batch) -> calls.add(batch + " " + rows));

        assertThat(calls).containsExactly("1 [{id=a}]", "2 [{id=b}]");
    }

    @Test
    void eventsThatAreYetToBeSent() {
        Project project = stored(
                "unsent",
                made -> assertThatThrownBy(
                                made.tables("out: {" + FILES + ", publish: {eventHubs: {name: out, connection: Out}}}")
                                        .file(event("a", "x", 1, 1), event("b", "x", 1, 2))::run)
                        .hasMessageContaining("To publish, set Out"));
        try (FixtureHub hub = new FixtureHub("out", 1)) {
            project.setting("Out", hub.connectionString()).run();

            assertThat(hub.size(0)).isEqualTo(2);
        }
    }

    @Test
    void aFileAndCommitsThatAreReadInPart() {
        Project project = stored("in-part", made -> {
            made.tables("""
                    whole: {%1$s}
                    of_file: {%1$s, %2$s, dedup: id}
                    of_union: {from: [{files: {path: inbox}}, {files: {path: other}}], %3$s, %2$s, dedup: id}
                    by_rows: {from: whole}
                    by_time: {from: whole, %2$s, dedup: id}
                    """.formatted(FILES, TIME, PARSE))
                    .fileIn(
                            "inbox",
                            IntStream.range(0, 9)
                                    .mapToObj(i -> event("e" + i, "x", 9 - i, i))
                                    .toList())
                    .fileIn("other", List.of(event("other", "x", 30, 0)));
            runOneBatchOf(made, "whole");
            made.with(environment -> environment.withLimits(new BatchLimits(2, 1 << 30, 1000)));
            List.of("of_file", "of_union", "by_rows", "by_time").forEach(table -> runOneBatchOf(made, table));
        });
        List<String> tables = List.of("of_file", "of_union", "by_rows", "by_time");
        tables.forEach(table -> assertThat(project.rows(table, "id")).as(table).hasSizeBetween(1, 8));

        project.run();

        tables.forEach(table -> assertThat(project.rows(table, "id").stream().filter(id -> id.startsWith("e")))
                .as(table)
                .isEqualTo(project.rows("whole", "id")));
    }

    private static void parquet(Project project, String name, String query) {
        try (Database database = new Database(null);
                Session session = database.newSession()) {
            Location draft = project.environment().storage().resolve("draft.parquet", project.folder);
            ParquetFile.write(session, query, draft);
            project.bytes(name, draft.read().orElseThrow());
            draft.delete();
        }
    }

    @Test
    void csvParquetAndCaptureFilesThatAreReadInPart() {
        MemoryHub hub = new MemoryHub(1);
        List.of("a", "b", "c").forEach(body -> hub.send(0, at(1), body));
        String csv = "id;v\na;1,5\nb;2,5\n";
        Project project = stored("file-formats", made -> {
            made.tables("""
                    csv: {from: {files: {path: csv}}, parse: {format: csv, columns: {id: string, v: double}}}
                    parquet: {from: {files: {path: parquet, format: parquet}}}
                    capture: {from: {files: {path: capture, format: avro}}}
                    """)
                    .with(environment -> environment.withLimits(new BatchLimits(2, 1 << 30, 1000)))
                    .bytes("csv/1.csv", csv.getBytes(UTF_8))
                    .bytes("capture/partition=0/1.avro", CaptureFiles.of(hub.events(0)));
            parquet(made, "parquet/1.parquet", "SELECT range AS n, 'old' AS note FROM range(3)");
            List.of("csv", "parquet", "capture").forEach(table -> runOneBatchOf(made, table));
        });
        assertThat(project.rows("parquet", "n")).hasSize(2);
        assertThat(project.rows("capture", "body")).hasSize(2);
        parquet(project, "parquet/2.parquet", "SELECT 3::BIGINT AS n");

        project.bytes("csv/1.csv", (csv + "c;3,5\n").getBytes(UTF_8)).run();

        assertThat(project.rows("csv", "id, v")).containsExactly("a 1.5", "b 2.5", "c 3.5");
        assertThat(project.rows("parquet", "n, note")).containsExactly("0 old", "1 old", "2 old", "3 null");
        assertThat(project.rows("capture", "body, partition")).containsExactly("a 0", "b 0", "c 0");
    }

    @Test
    void aPausedTableWithItsLastError() {
        String table = "out: {" + FILES + ", expect: {small: {check: v < %s, onViolation: fail}}}";
        Project project = stored("paused", made -> {
            assertThatThrownBy(made.tables(table.formatted(1)).file(event("a", "x", 1, 1))::run)
                    .hasMessageContaining("small");
            try (PipelineRuntime pipeline = made.open()) {
                pipeline.admin().setPaused("out", true);
            }
        });
        Location checkpoint = project.environment().storage().resolve("lake/_checkpoints/out", folder);
        assertThat(project.tables(table.formatted(2)).run().rows("out", "id")).isEmpty();
        assertThat(LastError.read(checkpoint)).hasValueSatisfying(error -> {
            assertThat(error.message()).contains("small");
            assertThat(error.time()).isEqualTo(Micros.of(project.clock.instant()));
        });

        try (PipelineRuntime pipeline = project.open()) {
            pipeline.admin().setPaused("out", false);
        }

        assertThat(project.run().rows("out", "id")).containsExactly("a");
        assertThat(LastError.read(checkpoint)).isEmpty();
    }

    @Test
    void aScheduledRunThatWasCutShort() {
        Project project = stored("mid-run", made -> {
            tickAt(
                    made.tables("out: {" + FILES + ", trigger: {cron: '30 10 * * *'}}")
                            .file(event("a", "x", 1, 1))
                            .file(event("b", "x", 2, 2)),
                    0);
            made.clock.set(at(30));
            made.using(pipeline -> pipeline.executor().runDueAndMaintain(() -> !made.progress.isEmpty()));
        });
        assertThat(project.rows("out", "id")).containsExactly("a");

        tickAt(project, 31);
        tickAt(later(project, event("c", "x", 3, 4)), 32);

        assertThat(project.rows("out", "id")).containsExactly("a", "b");
    }

    @Test
    void aSilenceThatHasBegun() {
        Project project = stored(
                "idle",
                made -> tickAt(
                        made.tables("out: {" + FILES + ", watermark: {column: t, delay: 0, idle: 20m}, " + WINDOWS
                                        + "}")
                                .file(event("a", "x", 1, 1)),
                        2));
        tickAt(project, 21);
        assertThat(project.rows("out", "total")).isEmpty();

        tickAt(project, 22);

        assertThat(project.rows("out", "window_start, total")).containsExactly("10:00 1");
    }

    @Test
    void aTableWhoseOldRowsHaveExpired() {
        int day = 24 * 60;
        Project project = stored("retain", made -> {
            made.tables("silver: {" + FILES + ", retain: {column: t, for: 1 day}}\ncopy: {from: silver}")
                    .file(event("a", "x", 1, 1), event("b", "x", 200, 2));
            tickAt(made, 201);
            tickAt(made, 201 + day - 60);
            tickAt(made, 201 + day);
        });
        assertThat(project.rows("silver", "id")).containsExactly("b");
        assertThatThrownBy(() -> project.refresh("copy")).hasMessageContaining("no longer holds the rows from before");

        tickAt(later(project, event("c", "x", day, 4)), 300 + day);

        assertThat(project.rows("silver", "id")).containsExactly("c");
        assertThat(project.rows("copy", "id")).containsExactly("a", "b", "c");
    }

    @Test
    void aQuarantineToReplay() {
        String table = "out: {" + FILES + ", " + TIME + ", dedup: id, expect: {small: v < %s}}";
        Project project = stored(
                "quarantine",
                made -> made.tables(table.formatted(2))
                        .file(event("a", "x", 5, 1), event("b", "x", 5, 2), "broken", "{\"id\":\"timeless\",\"v\":0}")
                        .file(event("late", "x", 1, 0))
                        .run());

        project.tables(table.formatted(3)).using(pipeline -> pipeline.admin().replay("out", List.of(), () -> false));

        assertThat(project.rows("out", "id")).containsExactly("a", "b", "late");
        assertThat(project.rows("out_quarantine", "reason")).containsExactly("malformed", "no_event_time");
    }
}
