package io.silt.internal.operator.stateful;

import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.delta.protocol.DataFile;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MergeTest {
    private static final String DELETING = "merge: {keys: [k], sequenceBy: t, deleteWhen: v < 0";

    @TempDir
    Path folder;

    private Project project(String steps) {
        return new Project(folder).table(steps);
    }

    @Test
    void aLateUpdateNeitherWinsNorRevivesADeletedKey() {
        Project project = project(DELETING + "}")
                .file(event("a", "x", 2, 1), event("b", "y", 2, 2), event("c", "z", 5, -1))
                .file(event("d", "y", 2, -1))
                .run()
                .file(event("e", "x", 1, 3), event("f", "y", 2, 4), event("g", "z", 4, 5))
                .run();
        assertThat(project.rows("out", "id")).containsExactly("a");
        assertThat(project.progress.get(2).rows().duplicates()).isEqualTo(3);
        assertThat(project.file(event("h", "z", 6, 6)).run().rows("out", "id")).containsExactly("a", "h");
    }

    @Test
    void aLateChangeTakesItsPlaceInTheHistory() {
        Project project = project(DELETING + ", scd: 2}")
                .file(event("a", "x", 1, 1), event("b", "x", 4, -1), event("c", "x", 6, -1))
                .file(event("d", "x", 2, 1), event("e", "x", 5, 1), event("f", "x", 7, 1))
                .run();
        assertThat(project.rows("out", "__START_AT, __END_AT, id"))
                .containsExactly("10:01 10:02 a", "10:02 10:04 d", "10:05 10:06 e", "10:07 null f");
    }

    @Test
    void closingAVersionKeepsAColumnThatTheQueryHasLost() {
        String merge = "merge: {keys: [k], sequenceBy: [t, v], scd: 2}";
        Project project = project(merge).file(event("a", "x", 1, 1)).run();
        project.table("sql: SELECT k, t, v, 7 AS added FROM input\n" + merge)
                .file(event("b", "x", 1, 2))
                .run();
        assertThat(project.rows("out", "v, id, added, __END_AT.v AS next"))
                .containsExactly("1 a null 2", "2 null 7 null");
    }

    @Test
    void aRowWithoutKeyOrSequenceIsQuarantined() {
        Project project = project(DELETING + "}")
                .file(event("a", null, 1, 1), "{\"k\":\"x\"}", event("b", "x", 1, 1))
                .run();
        assertThat(project.rows("out", "id")).containsExactly("b");
        assertThat(project.rows("out_quarantine", "detail"))
                .containsExactly("The merge key k is missing or null.", "The merge's sequence t is missing or null.");
    }

    @Test
    void onlyTheFilesThatHoldTheKeysAreReadAndRewritten() {
        List<String> requests = new CopyOnWriteArrayList<>();
        Project project = project("merge: {keys: [v]}").onSimulatedTime(requests::add);
        IntStream.range(0, 5).forEach(i -> project.file(event("a", "x", 0, 10L * i), event("a", "x", 0, 10L * i + 5)));
        List<DataFile> before = project.run().delta("out").log().latest().files();
        requests.clear();

        project.file(event("b", "x", 0, 0), event("b", "x", 0, 45), event("b", "x", 0, 22))
                .run();

        assertThat(project.delta("out").log().latest().files())
                .containsAll(before.subList(1, 4))
                .doesNotContain(before.get(0), before.get(4));
        assertThat(requests)
                .noneMatch(request -> request.endsWith(before.get(1).path())
                        || request.endsWith(before.get(3).path()));
        assertThat(project.rows("out", "v").size()).isEqualTo(11);
    }

    @Test
    void anEmptyPartitionValueAndNullAreOneKey() {
        Project project = project("merge: {keys: [id, k]}\npartitionBy: k")
                .file(event("a", "", 0, 1))
                .file(event("a", "", 0, 2))
                .run();
        assertThat(project.rows("out", "id, k, v")).containsExactly("a null 2");
    }

    @Test
    void closedWindowsCanBeMerged() {
        Project project = project("""
                watermark: {column: t, delay: 0}
                window: {size: 5m}
                groupBy: k
                aggregate: {total: sum(v)}
                merge: {keys: k, sequenceBy: window_start}""")
                .file(event("a", "x", 1, 1), event("b", "x", 6, 2), event("c", null, 6, 4), event("d", "x", 11, 8))
                .run();
        assertThat(project.rows("out", "k, window_start, total")).containsExactly("x 10:05 2");
        assertThat(project.rows("out_quarantine", "body"))
                .singleElement()
                .asString()
                .contains("\"total\":4");
    }

    @ParameterizedTest
    @ValueSource(strings = {"update", "complete"})
    void aTableFollowsTheChangeFeedOfAnother(String mode) {
        Project project = new Project(folder)
                .tables("""
                totals:
                  from: {files: {path: inbox, maxFilesPerTrigger: 1}}
                  %s
                  groupBy: k
                  aggregate: {total: sum(v)}
                  having: total > 0
                  outputMode: %s
                  changeDataFeed: true
                copy:
                  from: {delta: {table: totals, readChangeFeed: true}}
                  merge: {keys: k}""".formatted(Project.PARSE, mode))
                .file(event("a", "x", 0, 1), event("b", "y", 0, 2))
                .run()
                .file(event("c", "x", 0, 4), event("d", "y", 0, -2))
                .file(event("e", "z", 0, 8))
                .run();
        assertThat(project.rows("copy", "k, total")).containsExactly("x 5", "z 8");
        assertThat(project.refresh("copy").rows("copy", "k, total")).containsExactly("x 5", "z 8");
    }

    @Test
    void aPlainStreamOfAMergedTableIsRefusedWithTheRemedy() {
        String tables = "a: {from: {files: {path: inbox}}, " + Project.PARSE + ", merge: {keys: k}}\nb: {from: %s}";
        assertThatThrownBy(new Project(folder).tables(tables.formatted("a"))::run)
                .hasMessageContaining("{delta: {table: a, readChangeFeed: true}}");
        assertThatThrownBy(
                        new Project(folder).tables(tables.formatted("{delta: {table: a, readChangeFeed: true}}"))::run)
                .hasMessageContaining("Give it 'changeDataFeed: true'");
    }

    @Test
    void aFeedCanBeTurnedOnLater() {
        Project project =
                project("merge: {keys: k}").file(event("a", "x", 0, 1)).run();
        project.table("merge: {keys: k}\nchangeDataFeed: true")
                .run()
                .file(event("b", "x", 0, 2))
                .run();
        assertThat(project.sql("SELECT _change_type, id FROM table_changes('out')"))
                .containsExactly("update_preimage a", "update_postimage b");
        assertThatThrownBy(() -> project.sql("FROM table_changes('out', 1)"))
                .hasMessageContaining("no change feed at version 1");
    }

    @Test
    void aRepeatedChangeKeepsItsPlaceInTheOrderOfArrival() {
        Project project = project("dedup: id\nmerge: {keys: k}")
                .file(event("a", "x", 0, 1), event("a", "x", 0, 1), event("b", "x", 0, 2))
                .run();
        assertThat(project.rows("out", "id")).containsExactly("b");
    }

    @Test
    void aRowThatACommitWritesAgainIsNotDeletedAndItsHistoryIsGuarded() {
        Project project = new Project(folder)
                .tables("""
   a: {from: {files: {path: inbox}}, %s, groupBy: k, aggregate: {t: max(t)}, outputMode: complete, changeDataFeed: true}
   b: {from: {delta: {table: a, readChangeFeed: true}}, merge: {keys: k, sequenceBy: t, scd: 2}}""".formatted(Project.PARSE))
                .file(event("a", "x", 0, 1))
                .run()
                .file(event("b", "y", 1, 1))
                .run();
        assertThat(project.rows("b", "k, __END_AT")).containsExactly("x null", "y null");
        assertThatThrownBy(() -> project.refresh("b"))
                .hasMessageContaining("Give it a startingVersion, or add --force");
    }
}
