package io.silt.internal.operator.aggregate;

import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.runtime.PipelineRuntime;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChangeAggregateTest {
    private static final String TABLES = """
            latest: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, %s, merge: {keys: id, deleteWhen: v < 0}, changeDataFeed: true}
            out: {from: {delta: {table: latest, readChangeFeed: true}}, %%s}
            """.formatted(Project.PARSE);

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            groupBy: k, outputMode: update, sql: 'SELECT k, v FROM input WHERE v <> 3' | k, | v <> 3
            groupBy: k, outputMode: complete                                           | k, | true
            outputMode: update                                                         |    | true
            """)
    void everyAggregateFollowsUpdatesAndDeletes(String steps, String keys, String filter) {
        Random random = new Random(5);
        Project project = new Project(folder)
                .tables(TABLES.formatted(
                        steps + ", aggregate: {n: count(*), total: sum(v), most: max(v), kinds: count(DISTINCT v)}"));
        try (PipelineRuntime pipeline = project.open()) {
            for (int batch = 0; batch < 12; batch++) {
                project.fileIn(
                        "inbox",
                        Stream.generate(() -> event(
                                        "r" + random.nextInt(6), "k" + random.nextInt(4), 0, random.nextInt(7) - 2))
                                .limit(3)
                                .toList());
                pipeline.executor().runAvailableNow(() -> false);
                assertThat(project.rows("out", "*"))
                        .containsExactlyInAnyOrderElementsOf(project.sql(
                                "SELECT %s count(*), sum(v), max(v), count(DISTINCT v) FROM latest WHERE %s GROUP BY ALL"
                                        .formatted(keys == null ? "" : keys, filter)));
            }
        }
    }

    @Test
    void theChangesThemselvesCanBeCounted() {
        Project project = new Project(folder)
                .tables(TABLES.formatted("groupBy: _change_type, aggregate: {n: count(*)}, outputMode: complete"));
        project.file(event("a", "x", 0, 1)).run().file(event("a", "x", 0, 2)).run();
        assertThat(project.rows("out", "*")).containsExactly("insert 1", "update_postimage 1", "update_preimage 1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            sql: 'SELECT k, v FROM input'                                                              | would pass for new rows
            sql: FROM input WHERE _change_type <> 'delete', aggregate: {s: sum(v)}, outputMode: update | leave _change_type out
            sql: FROM input WHERE t < now(), aggregate: {s: sum(v)}, outputMode: update                | may change between
            dedup: id, aggregate: {s: sum(v)}, outputMode: update                                      | cannot take back
            watermark: {column: t, delay: 0}, window: {size: 1h}, aggregate: {s: sum(v)}               | Set 'outputMode'
            "dedup: id}\\nnext: {from: out, aggregate: {s: sum(v)}, outputMode: update"                | a copy of a change feed
            """)
    void aNaiveSumIsRefused(String steps, String message) {
        assertThatThrownBy(new Project(folder).tables(TABLES.formatted(steps.replace("\\n", "\n")))::open)
                .hasMessageContaining(message);
    }
}
