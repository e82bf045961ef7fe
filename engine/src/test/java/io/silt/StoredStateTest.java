package io.silt;

import static io.silt.testing.Project.PARSE;
import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.testing.Fixtures;
import io.silt.testing.Project;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Resumes from operators' state as it was stored. Each test starts with the steps that made its fixture. */
class StoredStateTest {
    private static final String SILVER =
            "silver: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, " + PARSE + "}\n";
    private static final String TIMED = "from: silver, watermark: {column: t, delay: 2m}";

    @TempDir
    Path folder;

    private static Project later(Project project, String name, String... lines) {
        return project.bytes(
                        "inbox/" + name + ".jsonl", String.join("\n", lines).getBytes(UTF_8))
                .run();
    }

    @Test
    void wholeWindowsAndTheRowsOfDistinctCounts() {
        Project project = Fixtures.open(
                "whole-windows",
                folder,
                made -> made.tables(SILVER
                                + """
                        sliding: {%1$s, window: {size: 15m, slide: 1m}, groupBy: k, aggregate: {total: sum(v)}}
                        both: {%1$s, window: {size: 10m, slide: 5m}, %2$s}
                        rows: {%1$s, window: {size: 10m, slide: 5m}, aggregate: {middle: median(v)}}
                        sessions: {%1$s, window: {gap: 3m}, %2$s}
                        totals: {from: silver, %2$s, outputMode: update}
                        joined: {%1$s, join: {table: silver, keys: k, watermark: {column: t, delay: 2m}, within: 3m, type: left}}
                        """.formatted(TIMED, "groupBy: k, aggregate: {ids: count(DISTINCT id), n: count(*)}"))
                        .file(event("a", "x", 1, 1), event("z", "y", 0, 16))
                        .run()
                        .file(event("b", "x", 4, 2), event("a", "x", 7, 4))
                        .run());

        later(project, "more", event("a", "x", 6, 8), event("c", "x", 8, 32));
        later(project, "last", event("end", "end", 60, 0));

        assertThat(
                        project.sql(
                                "SELECT window_end, total FROM sliding WHERE k = 'x' QUALIFY total IS DISTINCT FROM lag(total) OVER (ORDER BY window_end) ORDER BY 1"))
                .containsExactly(
                        "10:02 1",
                        "10:05 3",
                        "10:07 11",
                        "10:08 15",
                        "10:09 47",
                        "10:17 46",
                        "10:20 44",
                        "10:22 36",
                        "10:23 32");
        assertThat(project.rows("sliding", "k")).hasSize(22 + 15);
        assertThat(project.rows("both", "window_end, k, ids, n"))
                .containsExactly("10:05 x 2 2", "10:05 y 1 1", "10:10 x 3 5", "10:10 y 1 1", "10:15 x 2 3");
        assertThat(project.rows("rows", "window_end, middle")).containsExactly("10:05 2.0", "10:10 6.0", "10:15 8.0");
        assertThat(project.rows("sessions", "window_end, k, ids, n")).containsExactly("10:03 y 1 1", "10:11 x 3 5");
        assertThat(project.rows("totals", "k, ids, n")).containsExactly("end 1 1", "x 3 5", "y 1 1");
        assertThat(project.rows("joined", "v, silver_v"))
                .isEqualTo(
                        project.sql(
                                "SELECT concat(a.v, ' ', b.v) FROM silver a JOIN silver b ON a.k = b.k AND abs(epoch(a.t - b.t)) <= 180 ORDER BY 1"));
    }
}
