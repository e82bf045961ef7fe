package io.silt.internal.operator;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.Row;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.sql.JavaValues;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StepsTest {
    @TempDir
    Path folder;

    @Test
    void sqlKeepsTheOrderOfItsJoinsAndTheQuotesOfItsNames() {
        Project project = new Project(folder)
                .table(
                        "sql: SELECT v, \"each\".*, \"order\".* EXCLUDE (k) FROM input CROSS JOIN range(2) \"each\"(n) LEFT JOIN (VALUES ('x', 'first')) \"order\"(k, name) USING (k)")
                .file(Project.event("a", "x", 1, 7))
                .run();

        assertThat(project.rows("out", "*")).containsExactly("7 0 first", "7 1 first");
    }

    private Project table(String steps) {
        return new Project(folder).table(steps).file(event("a", "x", 0, 1), event("b", "y", 1, 2));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "SELECT * EXCLUDE (t, _rescued) REPLACE (upper(k) AS k) FROM input WHERE v > 1 | b Y 2",
                "WITH big AS (FROM input WHERE v > 1) SELECT id, 1e-1 * v AS tenth FROM (SELECT * FROM big) | b 0.2",
                "SELECT id, unnest([v, -v]) AS n FROM input WHERE v = 1 | a -1, a 1",
                "SELECT id FROM input WHERE v = 1 UNION ALL SELECT k FROM input i | a, x, y",
                "SELECT id AS file_index, _source.line AS file_row_number FROM input; | a 1, b 2",
                "WITH x AS (FROM input) SELECT *, _source.line FROM (SELECT id FROM x) | a 1, b 2",
                "SELECT id, n._source.line FROM (FROM (SELECT id, _source FROM input)) n | a 1, b 2",
                "SELECT m.* FROM (SELECT {temp: v, temp_2: id} AS m FROM input) | 1 a, 2 b",
                "SELECT COLUMNS('^[iv]') FROM input -- a comment | a 1, b 2",
                "SELECT input.id, name FROM input JOIN (VALUES ('x', 'ex')) names(k, name) USING (k) | a ex"
            })
    void sqlWorksRowByRow(String sql, String rows) {
        Project project = table("sql: >\n  " + sql).run();
        assertThat(String.join(", ", project.rows("out", "*"))).isEqualTo(rows);
    }

    @Test
    void metadataIsStoredOnlyIfSelectedByName() {
        Project project = table("sql: SELECT *, _source.file AS f FROM input\nexpect: {first: _source.line = 1}")
                .run();
        assertThat(project.delta("out").log().update().metadata().schema().names())
                .containsExactly("id", "k", "t", "v", "_rescued", "f");
        assertThat(project.rows("out", "id, f")).containsExactly("a 1000.jsonl");
    }

    @Test
    void aRejectedRowKeepsItsOriginalContentThroughSql() {
        Project project = new Project(folder)
                .table("""
                sql: SELECT upper(id) AS id, t, v, _rescued FROM input
                expect:
                  positive: v > 0
                  small: {check: v < 5, onViolation: warn}
                watermark: {column: t, delay: 1 minute}
                dedup: [id]""")
                .file(
                        event("a", "x", 10, 9),
                        event("b", "x", 10, -1),
                        "{\"id\":\"c\",\"v\":1}",
                        "{\"id\":\"d\",\"v\":1,\"t\":\"1/2/2026\"}",
                        event("e", "x", 9999, 1))
                .file(event("f", "x", 9, 1), event("g", "x", 9.5, 1))
                .run();
        assertThat(project.rows("out", "id")).containsExactly("A", "G");
        assertThat(project.rows("out_quarantine", "decode(body)->>'id', reason, detail"))
                .containsExactly(
                        "b expectation positive: v > 0",
                        "c no_event_time t is missing or null.",
                        "d no_event_time t is \"1/2/2026\", which is not ISO 8601, nor an epoch number of the years 1900 to 2200. Give its pattern as parse.timestampFormat, or its unit in parse.formats.",
                        "e future t is 2026-03-08 08:39:00+00, further ahead of its arrival at 2026-03-02 00:00:00+00 than watermark.maxFuture allows.",
                        "f late t is 2026-03-01 10:09:00+00, and the watermark had reached 2026-03-01 10:09:00+00. A longer watermark.delay waits for such rows.");
        assertThat(project.progress.get(0).rows().violations()).isEqualTo(Map.of("positive", 1L, "small", 1L));
    }

    @Test
    void aFailingBatchWritesNothingAndRunsAgainOnceMended() {
        Project project = table("expect: {one: {check: v = 1, onViolation: fail}}");
        assertThatThrownBy(project::run).hasMessageStartingWith("out: 1 rows do not meet the expectation 'one'");
        project.table("sql: SELECT * FROM input WHERE id::INTEGER > 0\nonError: fail");
        assertThatThrownBy(project::run).hasMessageContaining("TRY_CAST");
        assertThat(project.rows("out", "id")).isEmpty();
        assertThat(project.table("").run().rows("out", "id")).containsExactly("a", "b");
    }

    @Test
    void lookupsSeeTheirPresentContentAndCatchUpFirst() {
        Project project = new Project(folder).tables("""
                out:
                  from: {files: {path: inbox}}
                  %s
                  sql: >
                    SELECT input.id, ref.totals.total, names.name, c.name AS again, d.v AS raw FROM input
                    LEFT JOIN ref.totals USING (k) LEFT JOIN 'names.csv' USING (k)
                    LEFT JOIN read_csv('names.csv') c USING (k) LEFT JOIN (SELECT 0 AS v) d ON true
                ref.totals:
                  from: {files: {path: reference, maxFilesPerTrigger: 1}}
                  %1$s
                  groupBy: [k]
                  aggregate: {total: sum(v)}
                  outputMode: update""".formatted(Project.PARSE));
        project.write("names.csv", "k,name\nx,old\n".getBytes(UTF_8));
        project.fileIn("reference", List.of(event("", "x", 0, 1)))
                .fileIn("reference", List.of(event("", "x", 0, 2)))
                .file(event("a", "x", 0, 0));
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().runAvailableNow(() -> false);
            project.write("names.csv", "k,name\nx,newer\n".getBytes(UTF_8));
            project.file(event("b", "x", 0, 0), event("c", "z", 0, 0));
            pipeline.executor().runAvailableNow(() -> false);
        }
        assertThat(project.rows("out", "id, total, name, again"))
                .containsExactly("a 3 old old", "b 3 newer newer", "c null null null");

        project.tables(
                "other: {from: {files: {path: inbox}}, sql: \"SELECT line, t.total, u.total AS same FROM input, delta_scan('lake/ref/totals') t, ref.totals u\"}");
        assertThat(project.run().rows("other", "*")).containsExactly("1 3 3", "1 3 3", "2 3 3");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "count(v), sum(v), avg(v), min(id), max(t), count_if(v > 3), bool_or(v > 8), bit_xor(v), sum(v) FILTER (v % 2 = 0), max(v) - min(v)",
                "stddev(v), var_pop(v), stddev_pop(v) FILTER (v > 100), arg_max(id, t), min_by(v, t), sum(v / 4), sum(v::DECIMAL(9, 2)), sum(v * 100000000000000001)",
                "count(DISTINCT v), median(v), quantile_cont(v, 0.9), geomean(v + 1), list(id ORDER BY t), first(id), last(id), avg(t), sum(v)"
            })
    void aggregatesOverManyBatchesEqualThoseOverOne(String expressions) {
        List<String> each = List.of(expressions.split(", (?![^(]*\\))"));
        String aggregates = IntStream.range(0, each.size())
                .mapToObj(i -> "  a" + i + ": " + each.get(i))
                .collect(joining("\n"));
        Project project = new Project(folder)
                .tables("rows:\n  from: {files: {path: inbox, maxFilesPerTrigger: 1}}\n  " + Project.PARSE + "\nout:\n"
                        + ("from: rows\ngroupBy: [k]\noutputMode: update\naggregate:\n" + aggregates).indent(2));
        Random random = new Random(3);
        for (int batch = 0; batch < 12; batch++) {
            int first = batch * 2;
            project.fileIn(
                    "inbox",
                    IntStream.range(first, first + 2)
                            .mapToObj(i -> event("e" + (10 + i), i % 5 == 0 ? null : "k" + i % 2, i, random.nextInt(7)))
                            .toList());
            if (batch % 6 == 5) {
                project.run();
            }
        }
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.adhoc().query("FROM rows, out", (session, query) -> {
                List<Row> expected = JavaValues.rows(
                        session, "SELECT k, " + expressions + " FROM (FROM rows ORDER BY t) GROUP BY k ORDER BY k");
                List<Row> actual = JavaValues.rows(session, "FROM out ORDER BY k");
                assertThat(actual.stream().map(StepsTest::rounded))
                        .hasSize(3)
                        .isEqualTo(expected.stream().map(StepsTest::rounded).toList());
            });
        }
    }

    private static List<String> rounded(Row row) {
        return row.asMap().values().stream()
                .map(value -> value instanceof Double number
                        ? String.format(Locale.ROOT, "%.9f", number)
                        : String.valueOf(value))
                .toList();
    }

    @Test
    void aTableWaitsForALookupThatHasFailedOrHasNotRun() {
        String tables = """
                bronze: {from: {eventHubs: {name: hub}}}
                out: {from: bronze, sql: 'SELECT n FROM input, names'}
                raw: {from: {files: {path: inbox}}}
                typed: {from: raw, sql: 'SELECT decode(body)::%s AS n FROM input', onError: fail}
                names: {from: typed}""";
        MemoryHub hub = new MemoryHub(1);
        Project project = new Project(folder)
                .with(hub::in)
                .tables(tables.formatted("VARCHAR"))
                .file("x");
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().ingest("hub", "0", List.of(hub.send(0, Project.TEN, "{}")));
            pipeline.executor().runDownstream(() -> false);
        }
        assertThat(project.run().rows("out", "n")).containsExactly("x");

        hub.send(0, Project.at(1), "{}");
        project.file("y").tables(tables.formatted("INTEGER::VARCHAR"));
        assertThatThrownBy(project::run).hasMessageContaining("out: It waits for its lookup names");
        assertThat(project.tables(tables.formatted("VARCHAR")).run().rows("out", "n"))
                .containsExactly("x", "x", "y");
    }

    @Test
    void aLookupWhoseQuarantineWasDroppedStillCountsAsStarted() throws IOException {
        MemoryHub hub = new MemoryHub(1);
        Project project = new Project(folder).with(hub::in).tables("""
                bronze: {from: {eventHubs: {name: hub}}}
                out: {from: bronze, sql: 'SELECT id FROM input, names'}
                names: {from: {files: {path: inbox}}, %s}""".formatted(Project.PARSE));
        project.file(event("a", "x", 0, 1), "broken").run();
        FileUtils.deleteDirectory(folder.resolve("lake/names_quarantine").toFile());
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().ingest("hub", "0", List.of(hub.send(0, project.clock.instant(), "{}")));
            pipeline.executor().runDownstream(() -> false);
        }
        assertThat(project.rows("out", "id")).containsExactly("a");
    }

    @ParameterizedTest
    @ValueSource(strings = {"count(*)", "count(DISTINCT id)"})
    void aBatchWhoseRowsAreAllFilteredLeavesATotalAlone(String aggregate) {
        Project project = table("sql: FROM input WHERE v > 0\naggregate: {n: " + aggregate + "}\noutputMode: update")
                .file(event("c", "x", 0, 0));
        assertThat(project.run().rows("out", "n")).containsExactly("2");
    }

    @Test
    void aSessionThatNeverPausesKeepsLittleState() {
        Project project = table("watermark: {column: t, delay: 0}\nwindow: {gap: 2m}\naggregate: {n: count(*)}");
        IntStream.range(2, 50).forEach(minute -> project.file(event("", "x", minute, 0)));
        assertThat(project.file(event("", "x", 100, 0)).run().rows("out", "*")).containsExactly("10:00 10:51 50");
        assertThat(project.progress).allMatch(batch -> batch.rows().state() < 20);
    }

    @Test
    void inUpdateModeAGroupThatStopsMeetingHavingIsDeleted() {
        Project project = table(
                        "groupBy: [k]\naggregate: {v: sum(v), most: max(v), twice: 2 * v}\nhaving: v < 5 AND count(*) > 0\noutputMode: update")
                .run();
        assertThat(project.rows("out", "*")).containsExactly("x 1 1 2", "y 2 2 4");
        assertThat(project.file(event("c", "y", 2, 3)).run().rows("out", "*")).containsExactly("x 1 1 2");
    }
}
