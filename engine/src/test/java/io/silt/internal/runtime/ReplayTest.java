package io.silt.internal.runtime;

import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.SiltException;
import io.silt.internal.admin.QuarantineReplay;
import io.silt.internal.operator.errors.Quarantine;
import io.silt.internal.storage.StorageException;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplayTest {
    private static final String DEDUP = "watermark: {column: t, delay: 2 minutes}\ndedup: id\n";

    @TempDir
    Path folder;

    private Project rejecting(String name) {
        return new Project(folder.resolve(name))
                .table(DEDUP + "expect: {small: v < 10}")
                .file(event("a", "x", 1, 1), "[" + event("b", "x", 1, 10) + "," + event("c", "x", 1, 2) + "]", "broken")
                .file(event("a", "x", 1, 11), event("d", "x", 2, 100), event("e", "x", 30, 3))
                .run()
                .table(DEDUP + "expect: {small: v < 50}");
    }

    @Test
    void rowsGoInOnceAfterAFixThoughTheWatermarkHasPassedThem() {
        Project project = rejecting("once");
        assertThat(project.replay("out", Quarantine.Reason.EXPECTATION))
                .isEqualTo(new QuarantineReplay.Result(3, 1, 1, 0));
        assertThat(project.replay("out_quarantine")).isEqualTo(new QuarantineReplay.Result(2, 0, 2, 0));

        assertThat(project.file(event("f", "x", 31, 4)).run().rows("out", "id, v"))
                .containsExactly("a 1", "b 10", "c 2", "e 3", "f 4");
        assertThat(project.rows("out_quarantine", "source->>'file' AS file, source->>'line' AS line, left(detail, 13)"))
                .containsExactly("1000.jsonl 3 Not valid JSO", "1001.jsonl 2 small: v < 50");
    }

    @Test
    void aReplayThatCrashesAnywhereDoublesAndLosesNothing() {
        for (int crash = 0, calls = Integer.MAX_VALUE; crash < calls; crash++) {
            Project project = rejecting("crash" + crash);
            AtomicInteger writes = new AtomicInteger();
            int last = crash;
            try (PipelineRuntime pipeline =
                    project.open(WatchedStorage.watch(project.environment(), (operation, key, call) -> {
                        if (writes.get() > last) {
                            throw new StorageException("injected", null);
                        }
                        writes.addAndGet(operation.equals("createExclusive") ? 1 : 0);
                        call.run();
                    }))) {
                pipeline.admin().replay("out", List.of(), () -> false);
                calls = writes.get();
            } catch (SiltException e) {
                assertThat(e).hasMessageContaining("injected");
            }
            project.replay("out");
            assertThat(project.rows("out", "id")).containsExactly("a", "b", "c", "e");
            assertThat(project.rows("out_quarantine", "reason")).containsExactly("expectation", "malformed");
        }
    }

    @Test
    void aRowOfATypedTableComesBackWithEveryValue() {
        String tables = """
                typed:
                  from: {files: {path: inbox}}
                  parse: {columns: {m: 'decimal(30,2)', n: long, d: double, b: binary, t: timestamp, l: 'array<struct<x:date>>', o: 'map<string,float>'}}
                out: {from: typed, expect: {ok: %s}}
                alerts: {from: out_quarantine, sql: SELECT reason FROM input}""";
        Project project =
                new Project(folder).tables(tables.formatted("n < 0")).file("""
                {"m":1234567890123456789012345678.91,"n":9007199254740993,"d":"NaN","b":"AP9c","t":"2026-03-01T10:00:00.000001Z","l":[{"x":"2024-02-29"},null],"o":{"a'b":0.1}}""").run();
        project.tables(tables.formatted("n > 0")).replay("out");
        assertThat(project.run().rows("out", "*")).hasSize(1).isEqualTo(project.rows("typed", "*"));
        assertThat(project.rows("alerts", "*")).containsExactly("expectation");
    }

    @Test
    void aRecordThatAlsoGaveGoodRowsIsNotReplayed() {
        String steps = "sql: SELECT id, unnest([v, -v]) AS v FROM input\nexpect: {ok: %s}";
        Project project = new Project(folder)
                .table(steps.formatted("v > 0"))
                .file(event("a", "x", 0, 1))
                .run();
        assertThat(project.table(steps.formatted("v <> 0")).replay("out"))
                .isEqualTo(new QuarantineReplay.Result(0, 0, 0, 1));
        assertThat(project.rows("out", "v")).containsExactly("1");
    }
}
