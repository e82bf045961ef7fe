package io.silt.internal.query;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.status.Inspection;
import io.silt.testing.Fixtures;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Refresh, replay, erasure, status and stored state, for each operator that only {@code query} and {@code process} reach. */
class QueryOperationsTest {
    private static final String TIME = "watermark: {column: t, delay: 2m}";
    private static final String OTHER = ", streams: {other: {from: silver, " + TIME + "}}";
    private static final String NEAR = "a.k = b.k AND b.t > a.t AND b.t <= a.t + INTERVAL 3 MINUTES";
    private static final Map<String, String> STEPS = new TreeMap<>(Map.of(
            "previous",
                    "query: 'SELECT k AS device, t, lag(v) OVER w AS before, sum(v) OVER w AS total FROM input WINDOW w AS (PARTITION BY k ORDER BY t)'",
            "around",
                    "query: 'SELECT k AS device, t, sum(v) OVER (PARTITION BY k ORDER BY t RANGE BETWEEN INTERVAL 5 MINUTES PRECEDING AND INTERVAL 1 MINUTE FOLLOWING) AS total FROM input'",
            "ranked",
                    "query: 'SELECT k AS device, window_end AS t, sum(v) AS total FROM input GROUP BY k, hop(t, INTERVAL 10 MINUTES, INTERVAL 5 MINUTES) "
                            + "QUALIFY rank() OVER (PARTITION BY window_end ORDER BY total DESC) <= 9'",
            "unmatched", "query: 'SELECT a.k AS device, a.t FROM input a ANTI JOIN other b ON " + NEAR + "'" + OTHER,
            "paired", "query: 'SELECT a.k AS device, a.t, b.v FROM input a FULL JOIN other b ON " + NEAR + "'" + OTHER,
            "latest",
                    "query: 'SELECT a.k AS device, a.t, b.v FROM input a ASOF LEFT JOIN other b ON a.k = b.k AND a.t > b.t'"
                            + OTHER,
            "unseen", "query: 'SELECT DISTINCT k AS device FROM input'",
            "updated", "query: 'SELECT k AS device, sum(v) AS total FROM input GROUP BY k', outputMode: update",
            "processed", "process: {class: io.silt.testing.QuietTotals, keys: k}"));

    @TempDir
    Path folder;

    private static String tables(Collection<String> names, String check) {
        return names.stream()
                .map(name -> "\n%s: {from: silver, expect: {sound: %s}, %s, %s}"
                        .formatted(name, check, TIME, STEPS.get(name)))
                .collect(joining("", "silver: {from: {files: {path: inbox}}, " + Project.PARSE + "}", ""));
    }

    private static Project begin(Project project, String tables) {
        return project.tables(tables)
                .file(
                        event("a", "x", 1, 1),
                        event("b", "secret", 2, 2),
                        event("c", "x", 3, 4),
                        event("d", "secret", 5, 8),
                        event("e", "x", 6, 16))
                .run();
    }

    private static Project finish(Project project) {
        return project.bytes(
                        "inbox/rest.jsonl",
                        (event("f", "x", 7, 32) + "\n" + event("g", "y", 5, 64) + "\n" + event("end", "end", 60, 0))
                                .getBytes(UTF_8))
                .run();
    }

    private void assertAsIfUnbroken(Project project) {
        Project unbroken = finish(begin(new Project(folder.resolve("unbroken")), tables(STEPS.keySet(), "v >= 0")));
        STEPS.keySet()
                .forEach(table -> assertThat(project.rows(table, "*"))
                        .as(table)
                        .isNotEmpty()
                        .isEqualTo(unbroken.rows(table, "*")));
    }

    @Test
    void storedStateGoesOn() {
        assertAsIfUnbroken(finish(Fixtures.open(
                "queries", folder.resolve("stored"), made -> begin(made, tables(STEPS.keySet(), "v >= 0")))));
    }

    @Test
    @Tag("exhaustive")
    void aRefreshRebuildsTheState() {
        Project project = begin(new Project(folder.resolve("refreshed")), tables(STEPS.keySet(), "v > 4"))
                .tables(tables(STEPS.keySet(), "v >= 0"));
        STEPS.keySet().forEach(project::refresh);

        assertAsIfUnbroken(finish(project));
    }

    @Test
    @Tag("exhaustive")
    void aReplayedRowThatIsNotLateTakesItsPlace() {
        Project project = begin(new Project(folder.resolve("replayed")), tables(STEPS.keySet(), "v <> 8"))
                .tables(tables(STEPS.keySet(), "v >= 0"));
        STEPS.keySet()
                .forEach(table -> assertThat(project.replay(table).replayed()).isEqualTo(1));

        assertAsIfUnbroken(finish(project));
    }

    @Test
    @Tag("exhaustive")
    void aPurgeReachesTheStateUnderItsOwnNames() {
        Project project = begin(new Project(folder).onSimulatedTime(request -> {}), tables(STEPS.keySet(), "v >= 0"));
        for (String table : STEPS.keySet()) {
            assertThat(project.filesWith("secret"))
                    .as(table)
                    .anyMatch(file -> file.contains(table) && file.contains("state/"));
            assertThat(project.purge(table, (table.equals("processed") ? "k" : "device") + " = 'secret'")
                            .untouched())
                    .as(table)
                    .noneMatch(place -> place.contains("'history"));
        }

        assertThat(finish(project).filesWith("secret")).allMatch(file -> file.contains("silver"));
        assertThat(project.rows("previous", "device, total")).containsExactly("x 1", "x 21", "x 5", "x 53", "y 64");
    }

    @Test
    void statusSaysWhatEachOperatorWaitsFor() {
        Project project = begin(new Project(folder), tables(STEPS.keySet(), "v >= 0"));

        Map<String, String> reasons = new HashMap<>();
        project.using(pipeline -> pipeline.monitor()
                        .inspect(Inspection.Depth.STATUS)
                        .toJson()
                        .path("tables"))
                .forEach(table -> reasons.put(
                        table.path("name").asText(), table.path("why").asText().replace("2026-03-01 ", "")));

        assertThat(reasons)
                .containsEntry(
                        "previous",
                        "2 rows held to be put in order; the first goes on once an event later than 10:07 UTC arrives")
                .containsEntry("ranked", "3 windows open; the first closes once an event later than 10:07 UTC arrives")
                .containsEntry(
                        "unmatched",
                        "2 rows held for a join; the first is decided once an event later than 10:10 UTC arrives on each of its streams")
                .containsEntry(
                        "latest",
                        "2 rows held for an ASOF join; the first is joined once an event later than 10:07 UTC arrives on each of its streams")
                .hasEntrySatisfying(
                        "processed",
                        why -> assertThat(why)
                                .endsWith(
                                        "Also 2 keys with a timer; the first fires once an event later than 10:07 UTC arrives"));
    }
}
