package io.silt.internal.execution;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.admin.Refresh;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.source.BatchLimits;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClassicMistakesTest {
    private static final String STEPS = """
            watermark: {column: t, delay: 1m}
            dedup: [id]
            window: {size: 5m}
            groupBy: [k]
            aggregate: {n: count(*), top: max(v)}
            outputMode: update""";

    @TempDir
    Path folder;

    private Project started() {
        return new Project(folder)
                .table(STEPS)
                .file(event("a", "x", 1, 5), "broken")
                .run()
                .file(event("a", "x", 1, 5), event("b", "x", 2, 3));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "delay: 1m | delay: 1h",
                "dedup: [id] | dedup: ID",
                "{n: count(*), top: max(v)} | {top: MAX( v ), n: count(*)}",
                "outputMode: update | 'outputMode: update\ntrigger: 1h\nhaving: n > 0\nexpect: {some: v > 0}\nsql: SELECT *, 1 AS more FROM input WHERE v < 9'"
            })
    void anEditThatLeavesTheStateAloneCarriesOn(String before, String after) {
        assertThat(started().table(STEPS.replace(before, after)).run().rows("out", "n, top"))
                .containsExactly("2 5");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "dedup: [id] | dedup: [id, k] | dedup was 'id:string' and is now 'id:string, k:string'",
                "size: 5m | size: 10m | window was 'PT5M every PT5M'",
                "groupBy: [k] | groupBy: [id] | groupBy was",
                "max(v) | min(v) | aggregate top was 'max(v)' and is now 'min(v)'",
                "max(v) | max(v), low: min(v) | aggregate low was absent",
                "update | complete | outputMode was 'update'",
                "outputMode: update | 'outputMode: update\nhaving: min(v) > 0' | having was absent",
                "outputMode: update | 'outputMode: update\nsql: SELECT * REPLACE (v / 2 AS v) FROM input' | the aggregated input was 'v:long'"
            })
    void anEditThatNoLongerFitsIsRefusedUntilARefresh(String before, String after, String reason) {
        Project project = started().table(STEPS.replace(before, after));
        assertThatThrownBy(project::run)
                .hasMessageContaining(reason)
                .hasMessageEndingWith("silt refresh " + folder.resolve("pipeline.yaml") + " out");
        assertThat(project.rows("out", "n")).containsExactly("1");
        assertThat(project.refresh("out").run().rows("out", "sum(n)")).containsExactly("2");
        assertThat(project.rows("out_quarantine", "body")).containsExactly("broken");
    }

    @Test
    void columnsMayComeAndGoButNotChangeType() {
        Project project = new Project(folder)
                .table("sql: SELECT id, v FROM input")
                .file(event("a", "x", 1, 5))
                .run();
        project.table("sql: SELECT k, id FROM input")
                .file(event("b", "y", 1, 6))
                .run();
        assertThat(project.rows("out", "*")).containsExactly("a 5 null", "b null y");
        assertThatThrownBy(project.table("sql: SELECT v AS id FROM input")::run)
                .hasMessageContaining("'id' is stored as string, but is now long");
    }

    @ParameterizedTest
    @CsvSource({
        "_checkpoints/out, this query has no checkpoint",
        "_checkpoints/out/state, is missing",
        "out, has been dropped"
    })
    void aDeletedCheckpointOrTableNeitherSkipsNorDoubles(String deleted, String cause) throws IOException {
        Project project = started();
        FileUtils.deleteDirectory(folder.resolve("lake").resolve(deleted).toFile());
        assertThatThrownBy(project::run).hasMessageContaining(cause).hasMessageContaining("silt refresh");
        assertThat(project.refresh("out").rows("out", "n")).containsExactly("2");
        assertThat(project.rows("out_quarantine", "body")).containsExactly("broken");
    }

    @ParameterizedTest
    @ValueSource(strings = {"_checkpoints/out", "out"})
    void aCheckpointOrTableFromABackupIsNoticed(String restored) throws IOException {
        Project project = started();
        File live = folder.resolve("lake").resolve(restored).toFile();
        FileUtils.copyDirectory(live, folder.resolve("backup").toFile());
        project.run().file(event("c", "x", 3, 1)).run();
        FileUtils.deleteDirectory(live);
        FileUtils.copyDirectory(folder.resolve("backup").toFile(), live);
        assertThatThrownBy(project::run).hasMessageContaining("restored from a copy");
    }

    @Test
    void aQuarantineTableMayBeDroppedAndAProjectMoved() throws IOException {
        started();
        FileUtils.deleteDirectory(folder.resolve("lake/out_quarantine").toFile());
        Path moved = Files.createDirectory(folder.resolve("moved"));
        for (String part : List.of("lake", "inbox", "pipeline.yaml")) {
            Files.move(folder.resolve(part), moved.resolve(part));
        }
        Project project =
                new Project(moved).bytes("inbox/more", "again".getBytes(UTF_8)).run();
        assertThat(project.rows("out", "n")).containsExactly("2");
        assertThat(project.rows("out_quarantine", "body")).containsExactly("again");
    }

    @Test
    void twoPipelineFilesCannotShareACheckpointOrATable() {
        Project project = started();
        project.tables("other: {from: {files: {path: inbox}}, checkpointLocation: lake/_checkpoints/out}");
        assertThatThrownBy(project::run)
                .hasMessageContaining("belongs to another query")
                .hasMessageContaining("checkpointLocation of its own");
        assertThatThrownBy(() -> project.refresh("other")).hasMessageContaining("belongs to another query");
        project.tables("other: {from: {files: {path: inbox}}, path: lake/out}");
        assertThatThrownBy(project::run).hasMessageContaining("has no checkpoint");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "dedup: [k]",
                "groupBy: [k]\naggregate: {n: count(*)}\noutputMode: complete",
                "groupBy: [k]\naggregate: {n: count(*)}\noutputMode: update"
            })
    void stateThatOnlyGrowsStopsAtItsLimit(String steps) {
        Project project = new Project(folder).table(steps + "\nmaxStateRows: 2");
        IntStream.range(0, 3).forEach(batch -> project.file(event("", "x", 0, 0), event("", "y", 0, 0)));
        assertThatThrownBy(project.run().file(event("", "z", 0, 0))::run)
                .hasMessageContaining("passed 2 rows")
                .hasMessageContaining("raise maxStateRows");
        int files = FileUtils.listFiles(folder.toFile(), null, true).size();
        assertThatThrownBy(project::run).hasMessageContaining("passed 2 rows");
        assertThat(FileUtils.listFiles(folder.toFile(), null, true))
                .as("a retry leaves nothing behind")
                .hasSize(files);
        assertThat(project.table(steps).run().rows("out", "k")).containsExactly("x", "y", "z");
    }

    @Test
    void aRefreshRebuildsWhatFollowsWhileReadersKeepWholeVersions() {
        String tables =
                "raw: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}}\nsilver: {from: raw, " + Project.PARSE
                        + ", sql: 'SELECT id, v * %s AS v FROM input'}\ngold: {from: silver, aggregate: {total: sum(v)}, outputMode: update}";
        Project project = new Project(folder)
                .tables(tables.formatted(1))
                .with(environment -> environment.withLimits(new BatchLimits(1, 1 << 30, 1000)));
        IntStream.range(0, 4).forEach(i -> project.file(event("e" + i, "x", i, 1)));
        project.run().tables(tables.formatted(10));
        Set<String> seen = new LinkedHashSet<>();
        try (PipelineRuntime pipeline =
                project.open(WatchedStorage.watch(project.environment(), (operation, key, call) -> {
                    call.run();
                    if (operation.equals("createExclusive")) {
                        seen.add(project.rows("silver", "sum(v)") + " " + project.rows("gold", "total"));
                    }
                }))) {
            Refresh refresh = pipeline.admin().planRefresh(new Refresh.Request("silver"));
            assertThat(refresh.steps()).extracting(Refresh.Step::table).containsExactly("silver", "gold");
            assertThat(pipeline.admin().refresh(refresh, () -> false)).isTrue();
        }
        assertThat(seen).containsExactly("[4] [4]", "[40] [4]", "[40] [40]");
        assertThat(project.file(event("e", "x", 9, 1)).run().rows("gold", "total"))
                .containsExactly("50");
        assertThat(folder.resolve("lake/_checkpoints/gold"))
                .isDirectoryNotContaining(path -> path.endsWith("rebuild")
                        && !FileUtils.listFiles(path.toFile(), null, true).isEmpty());
    }

    @Test
    void aRefreshIsRefusedWhenTheFilesAreGone() throws IOException {
        Project project = started();
        Files.delete(folder.resolve("inbox/1000.jsonl"));
        assertThatThrownBy(() -> project.refresh("out")).hasMessageContaining("a rebuild would lose their rows");
        assertThat(project.run().rows("out", "n")).containsExactly("2");
    }
}
