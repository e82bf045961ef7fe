package io.silt.internal.query;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.Row;
import io.silt.stream.Dataset;
import io.silt.stream.Silt;
import io.silt.stream.Trigger;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a table with a {@code query} does beside giving the batch answer. */
class QueryTest {
    private static final String TIME = "watermark: {column: t, delay: 2m}\n";
    private static final String BEFORE = "lag(v) OVER (PARTITION BY k ORDER BY t) AS before";
    private static final String END = event("end", "end", 600, 0);

    @TempDir
    Path folder;

    private Project query(String sql, String... keys) {
        return new Project(folder).table(TIME + String.join("\n", keys) + "\nquery: |\n" + sql.indent(2));
    }

    @Test
    void aLateRowCountsInNoStep() {
        Project project = query("SELECT id, " + BEFORE + " FROM input UNION ALL SELECT 'plain ' || id, v FROM input")
                .file(event("a", "x", 1, 1), event("b", "x", 5, 2))
                .file(event("late", "x", 3, 4), event("c", "x", 4, 8), END)
                .run();

        assertThat(project.rows("out", "*"))
                .containsExactly("a null", "b 8", "c 1", "plain a 1", "plain b 2", "plain c 8", "plain end 0");
        assertThat(project.rows("out_quarantine", "reason, decode(body)->>'id'"))
                .containsExactly("late late");
    }

    @Test
    void oneAggregationTakesARowAsLongAsItsWindowIsOpen() {
        Project project = query(
                        "SELECT time_bucket(INTERVAL 10 MINUTES, t) AS start, sum(v) AS total FROM input GROUP BY start")
                .file(event("a", "x", 9, 1))
                .file(event("b", "x", 1, 2), event("c", "x", 12, 4))
                .file(event("late", "x", 9, 8))
                .run();

        assertThat(project.rows("out", "*")).containsExactly("10:00 3");
        assertThat(project.rows("out_quarantine", "reason")).containsExactly("late");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            update   | SELECT k AS device, sum(v) AS total FROM input GROUP BY k HAVING total <> 3 | null 16;x 7
            complete | SELECT upper(k) AS device, sum(v) AS total FROM input GROUP BY 1           | X 7;Y 3;null 16
            update   | SELECT count(*) AS n FROM input                                            | 6
            update   | FROM (SELECT date_trunc('hour', t) AS hour, max(v) AS most FROM input GROUP BY ALL) WHERE most > 0 | 10:00 16
            update   | SELECT window_start, sum(v) AS total FROM input GROUP BY hop(t, INTERVAL 2 HOURS, INTERVAL 1 HOUR) | 09:00 26;10:00 26
            update   | SELECT k, max(v - before) AS rise FROM (SELECT *, lag(v) OVER (PARTITION BY k ORDER BY t) AS before FROM input) GROUP BY k | x 5;y 1
            """)
    void theLastAggregationCanUpdateItsGroups(String mode, String sql, String expected) {
        Project project = query(sql, "outputMode: " + mode)
                .file(event("a", "x", 1, 1), event("b", "y", 1, 1))
                .run()
                .file(event("c", "x", 2, 6), event("d", "y", 2, 2), event("e", "x", 3, 0), event("f", null, 5, 16))
                .run();

        assertThat(project.rows("out", "*")).containsExactly(expected.split(";", -1));
    }

    @Test
    void readsLookupsNestedValuesAndTheSource() {
        Project project = new Project(folder)
                .fileIn("names", List.of("{\"k\":\"x\",\"name\":\"first\"}"))
                .tables("""
                        ref.names: {from: {files: {path: names}}, parse: {columns: {k: string, name: string}}}
                        out:
                          from: {files: {path: inbox}}
                          parse: {columns: {k: string, t: timestamp, at: 'struct<x: long, y: long>', tags: array<string>}}
                          watermark: {column: t, delay: 2m}
                          query: |
                            WITH named AS (SELECT * EXCLUDE (tags) RENAME (k AS Device), _source.file IS NOT NULL AS known,
                                                  list_transform(tags, lambda k: k.upper() || name) AS tags
                                           FROM input LEFT JOIN ref.names USING (k))
                            SELECT device, "at".*, tags, known, "at".x - lag("at".x) OVER (ORDER BY t) AS moved,
                                   (SELECT count(*) FROM ref.names WHERE k = named.device) AS entries
                            FROM named""")
                .file(
                        "{\"k\":\"x\",\"t\":\"2026-03-01T10:01:00Z\",\"at\":{\"x\":1,\"y\":2},\"tags\":[\"a\"]}",
                        "{\"k\":\"y\",\"t\":\"2026-03-01T10:02:00Z\",\"at\":{\"x\":5}}",
                        "{\"t\":\"2026-03-01T11:00:00Z\"}")
                .run();

        assertThat(project.rows("out", "Device, x, y, tags, known, moved, entries"))
                .containsExactly("x 1 2 [Afirst] true null 1", "y 5 null null true 4 0");
    }

    @Test
    void aFileIsALookupUnderItsOwnName() {
        Project project = query(
                "SELECT sites.site, count(*) OVER (PARTITION BY site ORDER BY t) AS n FROM input JOIN 'ref/sites.csv' ON sites.k = input.k");
        project.write("ref/sites.csv", "k,site\nx,north\ny,north\n".getBytes(UTF_8));

        assertThat(project.file(event("a", "x", 1, 1), event("b", "y", 2, 1), END)
                        .run()
                        .rows("out", "*"))
                .containsExactly("north 1", "north 2");
    }

    @Test
    void aRowThatFailsCostsOnlyItselfAndCanBeReplayedInTime() {
        Project project = query(
                        "SELECT id, sum(id::INTEGER) OVER (ORDER BY t) AS total, 10 // v::TINYINT AS share FROM input")
                .file(event("1", "x", 1, 1), event("2", "x", 2, 300), event("four", "x", 9, 1), event("8", "x", 10, 2))
                .run();

        assertThat(project.rows("out_quarantine", "reason, decode(body)->>'id', source IS NOT NULL"))
                .containsExactly("error 2 false", "error four true");
        project.table(
                TIME + "sql: SELECT * REPLACE (replace(id, 'four', '4') AS id) FROM input\n"
                        + "query: SELECT id, sum(id::INTEGER) OVER (ORDER BY t) AS total, 10 // v::TINYINT AS share FROM input");
        assertThat(project.replay("out").replayed()).isEqualTo(1);
        assertThat(project.file(event("0", "x", 60, 1)).run().rows("out", "*"))
                .containsExactly("1 1 10", "4 7 10", "8 15 5");
    }

    @Test
    void forgetsAKeyThatHasBeenSilentAndLimitsThoseThatItKeeps() {
        Project project = query("SELECT id, " + BEFORE + " FROM input", "forgetAfter: 10m")
                .file(event("a", "x", 1, 1), event("b", "x", 10, 2))
                .file(event("c", "x", 20, 4), END)
                .run();

        assertThat(project.rows("out", "*")).containsExactly("a null", "b 1", "c null");
        project.table(TIME + "maxStateRows: 1\nquery: SELECT id, " + BEFORE + " FROM input")
                .file(event("d", "y", 700, 0));
        assertThatThrownBy(() -> project.refresh("out")).hasMessageContaining("Set forgetAfter");
    }

    @Test
    void goesOnWhenItsSourceGainsAColumnButNotWhenItsStateChangesMeaning() {
        String gold = "\nout: {from: silver, %s, query: 'SELECT *, %s FROM input WHERE %s'}";
        String silver = "silver: {from: {files: {path: inbox}}, " + Project.PARSE + ", sql: 'SELECT *%s FROM input'}";
        Project project = new Project(folder)
                .tables(silver.formatted("") + gold.formatted(TIME.strip(), BEFORE, "v > 0"))
                .file(event("a", "x", 1, 1))
                .run()
                .tables(silver.formatted(", 7 AS added") + gold.formatted(TIME.strip(), BEFORE, "v > 0"))
                .file(event("b", "x", 2, 2), event("end", "x", 60, 1))
                .run();

        assertThat(project.rows("out", "id, added, before")).containsExactly("a null null", "b 7 1");
        project.tables(silver.formatted(", 7 AS added")
                + gold.formatted(TIME.strip(), BEFORE.replace("(v)", "(v * 2)"), "v > 0"));
        assertThatThrownBy(project::run)
                .hasMessageContaining("of the query's step 1")
                .hasMessageContaining("refresh");
        assertThat(project.refresh("out").rows("out", "id, before")).containsExactly("a null", "b 2");
    }

    @Test
    void aChainOfWindowsClosesTogether() {
        Project project = new Project(folder)
                .tables("""
                        minutes: {from: {files: {path: inbox}}, %s, watermark: {column: t, delay: 2m}, window: {size: 5m}, aggregate: {n: count(*)}, having: n > 1}
                        byEnd: {from: minutes, watermark: {column: window_end, delay: 1h}, window: {size: 1h}, aggregate: {n: sum(n)}}
                        byStart: {from: minutes, watermark: {column: window_start, delay: 1h}, window: {size: 1h}, aggregate: {n: sum(n)}}
                        queried: {from: minutes, watermark: {column: window_start, delay: 1h},
                          query: "SELECT date_trunc('hour', window_start) AS hour, sum(n) AS n FROM input GROUP BY hour"}
                        nested: {from: {files: {path: inbox}}, %1$s, watermark: {column: t, delay: 2m},
                          query: 'SELECT window_start AS hour, sum(n) AS n FROM (SELECT window_start, count(*) AS n FROM input GROUP BY tumble(t, INTERVAL 5 MINUTES) HAVING n > 1)
                            GROUP BY tumble(window_start, INTERVAL 1 HOUR)'}
                        after: {from: nested, watermark: {column: hour, delay: 1h}, query: 'SELECT n, lag(n) OVER (ORDER BY hour) AS before FROM input'}
                        """.formatted(Project.PARSE))
                .file(
                        event("a", "x", 1, 1),
                        event("b", "x", 2, 1),
                        event("c", "x", 56, 1),
                        event("d", "x", 57, 1),
                        event("e", "x", 61.9, 1))
                .run();
        List<String> hourly = List.of("byEnd", "byStart", "queried", "nested", "after");

        assertThat(hourly)
                .allSatisfy(table -> assertThat(project.rows(table, "n")).isEmpty());
        project.file(event("f", "x", 62, 1)).run();
        assertThat(hourly)
                .allSatisfy(
                        table -> assertThat(project.rows(table, "n")).as(table).containsExactly("4"));

        // The hour's last windows have no rows that meet 'having', so only the watermark moves.
        project.file(event("g", "x", 70, 1)).run().file(event("h", "x", 122, 1)).run();
        assertThat(hourly)
                .allSatisfy(
                        table -> assertThat(project.rows(table, "n")).as(table).containsExactly("2", "4"));
    }

    @Test
    void aRowThatTheTableBeforeHeldBackIsNotLate() {
        Project project = new Project(folder)
                .tables("""
                        both: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, %s, watermark: {column: t, delay: 1m}, query: 'SELECT t FROM input UNION ALL
                          SELECT t FROM input QUALIFY count(*) OVER (ORDER BY t RANGE BETWEEN CURRENT ROW AND INTERVAL 30 MINUTES FOLLOWING) > 0'}
                        out: {from: both, watermark: {column: t, delay: 1m}, window: {size: 5m}, aggregate: {n: count(*)}}
                        """.formatted(Project.PARSE))
                .file(event("a", "x", 1, 1))
                .file(event("b", "x", 20, 1))
                .run()
                .file(END)
                .run();

        assertThat(project.rows("out", "window_start, n")).containsExactly("10:00 2", "10:20 2");
    }

    @Test
    void theJavaApiRunsAQueryOnStreamsAndAnySqlOnABatch() {
        new Project(folder)
                .table("")
                .file(event("a", "x", 1, 1), event("b", "x", 2, 2), END)
                .run();
        try (Silt silt = Silt.open(folder.resolve("lake").toString(), Map.of())) {
            Dataset rows = silt.readStream().table("out").withWatermark("t", "1m");
            rows.query(
                            "SELECT a.id, b.id AS earlier FROM input a ASOF JOIN other b ON a.k = b.k AND a.t > b.t",
                            Map.of("other", rows),
                            Map.of("forgetAfter", "1h"))
                    .writeStream()
                    .trigger(Trigger.availableNow())
                    .toTable("pairs")
                    .awaitTermination();

            assertThat(silt.table("pairs").collect()).containsExactly(Row.of(Map.of("id", "b", "earlier", "a")));
            assertThat(silt.table("out")
                            .query(
                                    "SELECT lead(id) OVER (ORDER BY v) AS next FROM input ANTI JOIN pairs USING (id) ORDER BY v LIMIT 1")
                            .collect())
                    .containsExactly(Row.of(Map.of("next", "a")));
            assertThat(silt.table("out")
                            .query("PIVOT input ON k IN ('x') USING sum(v) GROUP BY id ORDER BY id LIMIT 1")
                            .collect())
                    .extracting(row -> row.get("x"))
                    .containsExactly(1L);
            assertThat(silt.table("out")
                            .withWatermark("t", "1m")
                            .query("SELECT count(*) AS n FROM input GROUP BY session(t, INTERVAL 5 MINUTES)")
                            .collect())
                    .extracting(row -> row.get("n"))
                    .containsExactly(2L, 1L);
        }
    }
}
