package io.silt.internal.admin;

import static io.silt.testing.Project.at;
import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.delta.log.TransactionLog;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.execution.TableOwnership;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OperationsTest {
    private static final String SILVER = "silver: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, "
            + Project.PARSE + ", watermark: {column: t, delay: 1m, late: keep}, dedup: id%s}\n";
    private static final String GOLD =
            "gold: {from: silver, watermark: {column: t, delay: 1m}, window: {size: 5m}, aggregate: {n: %s}}\n";

    @TempDir
    Path folder;

    private Project project(String silver, String gold) {
        return new Project(folder)
                .tables(SILVER.formatted(silver) + GOLD.formatted(gold))
                .file(event("a", "x", 1, 1), event("b", "x", 6, 2), event("c", "x", 11, 4), event("d", "x", 30, 8));
    }

    @Test
    void lateRowsAreKeptOnceAndTheirWindowsRepaired() {
        Project project = project("", "count(*)")
                .run()
                .file(event("b", "x", 6, 2), event("e", "x", 2, 16), event("f", "x", 7, 32), event("f", "x", 7, 32))
                .run();
        assertThat(project.rows("silver", "id")).containsExactly("a", "b", "c", "d", "e", "f");

        project.tables(SILVER.formatted("") + GOLD.formatted("sum(v)")).refreshSince("gold", at(7));
        assertThat(project.rows("gold", "window_start, n")).containsExactly("10:00 1", "10:05 34", "10:10 4");
        assertThat(project.rows("gold_quarantine", "decode(body)->>'id'")).containsExactly("e");

        project.file(event("g", "x", 40, 0)).refreshSince("silver", at(10)).run();
        assertThat(project.rows("silver", "id")).hasSize(7).doesNotHaveDuplicates();
        assertThat(project.rows("gold", "window_start, n"))
                .containsExactly("10:00 1", "10:05 34", "10:10 4", "10:30 8");
    }

    @Test
    void expiredRowsStillReachTheStreamsAndARefreshKeepsTheirHistory() {
        Project project = project(", retain: {column: t, for: 2 hours}", "count(*)");
        project.clock.set(at(128));
        assertThat(project.run().rows("silver", "id")).containsExactly("c", "d");
        assertThat(project.file(event("e", "x", 40, 0)).run().rows("gold", "window_start"))
                .hasSize(4);

        assertThatThrownBy(() -> project.refresh("gold")).hasMessageContaining("--since 2026-03-01T10:13:00Z");
        assertThat(project.refreshSince("gold", at(13)).rows("gold", "window_start"))
                .hasSize(4);
    }

    @Test
    void aDeleteKeepsTheMarksAndAPurgeWaitsForTheStreams() {
        MemoryHub hub = new MemoryHub(1);
        Project project = new Project(folder).with(hub::in).tables("""
                bronze: {from: {eventHubs: {name: hub}}}
                out: {from: bronze, %s, groupBy: k, aggregate: {n: count(*)}, outputMode: complete, partitionBy: k}""".formatted(Project.PARSE));
        HubEvent first = hub.send(0, at(0), event("a", "secret", 0, 1));
        project.run().using(pipeline -> {
            pipeline.admin().setPaused("out", true);
            return hub.send(0, at(1), event("b", "x", 1, 1));
        });
        String where = "contains(decode(body), 'secret')";
        assertThatThrownBy(() -> project.run().purge("bronze", where)).hasMessageContaining("out has yet to read");

        project.using(pipeline -> {
            pipeline.admin().setPaused("out", false);
            return assertThat(pipeline.executor().ingest("hub", "0", List.of(first)))
                    .isFalse();
        });
        assertThat(project.purge("bronze", where).untouched()).containsExactly("the source of bronze", "out");
        assertThat(project.purge("out", "k = 'secret'").rows()).isEqualTo(1);
        assertThat(project.filesWith("secret")).isEmpty();
        hub.send(0, at(2), event("c", "x", 2, 1));
        assertThat(project.run().rows("out", "*")).containsExactly("x 2");
    }

    @Test
    void aWriterThatSleepsThroughAPurgeDoesNotCommitIntoThePast() {
        Project project =
                new Project(folder).table("").file(event("a", "x", 0, 1)).run();
        TransactionLog log = project.delta("out").log();
        assertThatThrownBy(() -> log.commit(snapshot -> {
                    project.purge("out", "id = 'a'");
                    project.clock.advance(Duration.ofSeconds(1));
                    return Optional.of(new PendingCommit(
                            PendingCommit.Kind.STREAMING_UPDATE, null, List.of(), List.of(), Map.of("late", 1L)));
                }))
                .hasMessageContaining("was cut during a commit");
        assertThat(log.update().txnVersion("late")).isEmpty();
    }

    @Test
    void onlyTheDeploymentThatOwnsTheTablesRunsThem() {
        Project project = project("", "count(*)")
                .run()
                .setting("WEBSITE_SITE_NAME", "prod")
                .run()
                .run();
        List<String> stored = project.file(event("e", "x", 40, 0)).stored("silver");

        assertThatThrownBy(project.setting("WEBSITE_SITE_NAME", "")::run)
                .hasMessageContainingAll("deployment 'prod'", "--take-over");
        assertThatThrownBy(() -> project.refresh("gold")).hasMessageContaining("deployment 'prod'");
        assertThat(project.stored("silver")).isEqualTo(stored);

        project.setting(TableOwnership.TAKE_OVER, "true")
                .run()
                .setting(TableOwnership.TAKE_OVER, "")
                .run();
        assertThat(project.rows("silver", "id")).contains("e");
        assertThatThrownBy(() -> project.setting("WEBSITE_SITE_NAME", "prod")
                        .using(pipeline -> pipeline.executor()
                                .runDueAndMaintain(() -> false)
                                .progressed()))
                .hasMessageContaining("and this is 'prod'");
    }

    @Test
    void theGateSaysWhatEachTableWouldDoAndWritesNothing() {
        Project project = project("", "count(*)")
                .run()
                .tables(SILVER.formatted(", expect: {ok: v > 0}") + "copy: {from: silver}");
        project.with(real -> WatchedStorage.watch(real, (operation, key, call) -> {
            assertThat(WatchedStorage.changesSomething(operation)).as(key).isFalse();
            call.run();
        }));
        assertThat(project.<List<CompatibilityCheck>>using(
                        opened -> opened.admin().checkCompatibility()))
                .extracting(each -> each.table() + " " + each.verdict())
                .containsExactly("silver CONTINUE", "copy NEW", "gold ORPHANED");
    }

    @Test
    void aPartialRefreshNeitherSkipsUnreadRowsNorLetsAReplayDoubleOthers() {
        String steps = "watermark: {column: t, delay: 1m}\nexpect: {small: v < %s}";
        Project project = new Project(folder)
                .table(steps.formatted(10))
                .file(event("a", "x", 20, 11), event("b", "x", 30, 1))
                .run();
        project.table(steps.formatted(20)).file(event("c", "x", 1, 1)).refreshSince("out", at(10));
        assertThat(project.replay("out").left()).isEqualTo(1);
        assertThat(project.rows("out", "id")).containsExactly("a", "b", "c");
    }

    @Test
    void aFolderThatJoinsAListIsStillCheckedForMissingFiles() throws IOException {
        Project project = new Project(folder)
                .tables("out: {from: {files: {path: inbox}}}")
                .file("{}")
                .run();
        Files.delete(folder.resolve("inbox/1000.jsonl"));
        project.tables("out: {from: [{eventHubs: {name: hub}}, {files: {path: inbox}}]}");
        assertThatThrownBy(() -> project.refresh("out")).hasMessageContaining("1000.jsonl, are no longer in");
    }
}
