package io.silt.internal.operator.errors;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.Row;
import io.silt.Transform;
import io.silt.internal.execution.batch.BatchProgress;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Extreme values meet expressions that fail on them, in every step and output mode. The stream never stops, and each
 * record is written, quarantined, filtered or a counted duplicate.
 */
class ExtremeValuesTest {
    private static final int FILES = 4;
    private static final int RECORDS_PER_FILE = 60;
    private static final Map<String, List<String>> EXTREMES = new TreeMap<>(Map.of(
            "k", List.of("null", "\"\"", "\"a'b\\u0000/%\"", "{}"),
            "i", List.of("9223372036854775807", "-9223372036854775808", "0", "null", "1e30", "\"x\""),
            "x", List.of("\"NaN\"", "\"Infinity\"", "\"-Infinity\"", "1.7e308", "-1.7e308", "5e-324", "-0.0", "null"),
            "m", List.of("9".repeat(38), "-" + "9".repeat(38), "0.5", "null"),
            "s", List.of("\"n/a\"", "\"\"", "\"99999999999\"", "\"-1\"", "\"(\"", "\"\\ud83d\"", "null"),
            "d",
                    List.of(
                            "\"infinity\"",
                            "\"-infinity\"",
                            "\"290000-01-01\"",
                            "\"290308-12-22 (BC)\"",
                            "\"0001-01-01\"",
                            "\"x\""),
            "t", List.of("\"0001-01-01T00:00:00Z\"", "\"9999-12-31T23:59:59Z\"", "null", "-1", "1e17")));
    // Each is a whole number, and fails on some of the values above.
    private static final List<String> FAILING = List.of(
            "s::INTEGER",
            "i + 1",
            "-i",
            "i * i",
            "x::BIGINT",
            "ln(x)::INTEGER",
            "sqrt(i)::BIGINT",
            "m::BIGINT",
            "(m + m)::DOUBLE::INTEGER",
            "1 << i",
            "regexp_matches(k, s)::INTEGER",
            "year(d::DATE + INTERVAL 9000 YEARS)",
            "len(timezone(if(s = ''n/a'', s, ''UTC''), t)::VARCHAR)",
            "list_sum([y::INTEGER FOR y IN [s]])");
    private static final List<String> FILTERS = List.of(
            "true",
            "coalesce(s::INTEGER + s::INTEGER, 0) <> 2",
            "timezone(if(s = ''('', s, ''UTC''), now()) IS NOT NULL");
    private static final String TIME = "watermark: {column: t, delay: 2m}, ";
    private static final String RISKY =
            "total: sum(i), wide: sum(m), mean: avg(m), spread: stddev(x), own: 'sum(%1$s)'";
    private static final List<String> ENDINGS = List.of(
            "partitionBy: day",
            TIME + "dedup: [k, i], partitionBy: k",
            TIME + "join: {table: other, keys: k, " + TIME + "within: 1m, type: left}",
            "merge: {keys: [k, i], sequenceBy: id, deleteWhen: '%1$s < 0'}",
            "dedup: [s], merge: {keys: [k], sequenceBy: id, deleteWhen: '%1$s < 0', scd: 2}, changeDataFeed: true",
            TIME + "window: {size: 2m}, groupBy: k, aggregate: {n: count(*), " + RISKY + "}",
            TIME + "window: {size: 1 week, timeZone: Asia/Tokyo}, groupBy: k, aggregate: {n: count(*), " + RISKY
                    + "}, outputMode: update",
            TIME + "window: {gap: 1m}, groupBy: k, aggregate: {n: count(*), fit: 'corr(x, i)', " + RISKY + "}",
            TIME + "dedup: id, window: {size: 2m, slide: 1m}, aggregate: {n: count(*), " + RISKY
                    + "}, outputMode: complete",
            "groupBy: [day, k], aggregate: {n: count(*), middle: 'median(%1$s)'}, having: 'ln(max(x)) < 900', outputMode: update, partitionBy: day",
            "groupBy: k, aggregate: {n: count(*), top: 'max(%1$s)'}, outputMode: complete",
            TIME + "join: {table: other, keys: k, " + TIME
                    + "within: 1m, type: left}, groupBy: k, aggregate: {n: count(*), top: 'min(%1$s)'}, outputMode: update");

    @TempDir
    Path folder;

    static IntStream aFewSeeds() {
        return IntStream.of(1, 4, 5, 10);
    }

    static IntStream eachEndingSeveralTimes() {
        return IntStream.range(0, Integer.getInteger("silt.seeds", 2 * ENDINGS.size()));
    }

    @ParameterizedTest
    @MethodSource("eachEndingSeveralTimes")
    @Tag("exhaustive")
    void everyRecordIsAccountedForWithMoreSeeds(int seed) {
        everyRecordIsAccountedFor(seed);
    }

    @ParameterizedTest
    @MethodSource("aFewSeeds")
    void everyRecordIsAccountedFor(int seed) {
        Random random = new Random(seed * 7919L);
        String ending = ENDINGS.get(seed % ENDINGS.size()).formatted(pick(FAILING, random));
        String time = random.nextInt(3) == 0 ? "if(d LIKE '____-03-01', t, d::TIMESTAMPTZ)" : "t";
        Project project = new Project(folder).tables("""
                other: {from: {files: {path: none}}, parse: {columns: {k: string, t: timestamp}}}
                out: {from: {files: {path: inbox, maxFilesPerTrigger: 1}},
                  parse: {columns: {id: long, k: string, i: long, x: double, m: 'decimal(38,0)', s: string, d: string, t: timestamp},
                          where: '%s'},
                  sql: 'SELECT * REPLACE (%s AS t), %s AS made, d::DATE AS day FROM input WHERE coalesce(%s, 0) <> 2',
                  transform: %s,
                  expect: {sane: 'coalesce(%s, 0) <> 3'},
                  %s}""".formatted(
                        pick(FILTERS, random),
                        time.replace("'", "''"),
                        pick(FAILING, random),
                        pick(FAILING, random),
                        Fussy.class.getName(),
                        pick(FAILING, random),
                        ending));
        // With the last record, this one closes every window and ends the wait for a match.
        project.fileIn("none", List.of("{\"k\":\"end\",\"t\":\"2026-03-01T20:00:00Z\"}"));
        for (int file = 0; file < FILES; file++) {
            project.fileIn("inbox", records(file * RECORDS_PER_FILE, random));
        }
        project.file(
                "{\"id\":999,\"k\":\"end\",\"i\":36,\"x\":99.5,\"m\":7,\"s\":\"7\",\"d\":\"2026-03-01\",\"t\":\"2026-03-01T20:00:00Z\"}");
        project.run();

        List<String> rejected = project.rows("out_quarantine", "regexp_extract(decode(body), '\"id\":(\\d+)', 1)");
        List<String> rejectedRecords =
                rejected.stream().filter(id -> !id.isEmpty()).toList();
        assertThat(rejectedRecords).doesNotHaveDuplicates().isNotEmpty();
        assertThat(project.rows("out_quarantine", "detail")).doesNotContain("null");
        long passed = FILES * RECORDS_PER_FILE
                + 1
                - rejectedRecords.size()
                - total(project, BatchProgress.Rows::filtered)
                - total(project, BatchProgress.Rows::duplicates);
        assertThat(passed).isPositive();
        checkWritten(project, ending, passed, rejectedRecords, rejected.size() > rejectedRecords.size());
    }

    private static void checkWritten(
            Project project, String ending, long passed, List<String> rejected, boolean groupsFailed) {
        // In append mode, the last record's window stays open.
        long waiting = ending.contains("window") && !ending.contains("outputMode") ? 1 : 0;
        if (ending.contains("aggregate")) {
            long counted =
                    project.rows("out", "n").stream().mapToLong(Long::parseLong).sum();
            long expected = (passed - waiting) * (ending.contains("slide") ? 2 : 1);
            // The rows of a quarantined group, or of one that fails 'having', are counted nowhere.
            assertThat(counted).isBetween(groupsFailed || ending.contains("having") ? 0 : expected, expected);
            return;
        }
        List<String> written = project.rows("out", "id");
        assertThat(written).doesNotHaveDuplicates().doesNotContainAnyElementsOf(rejected);
        if (ending.contains("merge")) {
            // A change that won was written, and may have been replaced or deleted since.
            assertThat((long) written.size()).isBetween(1L, passed);
        } else {
            assertThat((long) written.size()).isEqualTo(passed - waiting);
        }
    }

    private static long total(Project project, ToLongFunction<BatchProgress.Rows> figure) {
        return project.progress.stream()
                .filter(batch -> batch.table().equals("out"))
                .map(BatchProgress::rows)
                .mapToLong(figure)
                .sum();
    }

    private static List<String> records(int first, Random random) {
        List<String> lines = new ArrayList<>();
        for (int id = first; id < first + RECORDS_PER_FILE; id++) {
            Map<String, String> record = new TreeMap<>(Map.of(
                    "id", "" + id,
                    "k", "\"k" + random.nextInt(8) + "\"",
                    "i", "" + (1 + random.nextInt(30)),
                    "x", "" + (1 + random.nextInt(300) / 10.0),
                    "m", "" + random.nextInt(30),
                    "s", "\"" + random.nextInt(300) + "\"",
                    "d", "\"2026-03-01\"",
                    "t", "\"" + Project.at(id / 20.0 + random.nextInt(3)) + "\""));
            EXTREMES.forEach((field, values) -> {
                if (random.nextInt(12) == 0) {
                    record.put(field, pick(values, random));
                }
            });
            lines.add(String.join(
                            ",",
                            record.entrySet().stream()
                                    .map(field -> "\"" + field.getKey() + "\":" + field.getValue())
                                    .toList())
                    .transform(members -> "{" + members + "}"));
        }
        return lines;
    }

    private static String pick(List<String> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Throws without a key, and returns a number that does not fit for a large one. */
    public static final class Fussy implements Transform {
        @Override
        public String columns() {
            return "small integer";
        }

        @Override
        public List<Row> apply(List<Row> rows) {
            return rows.stream()
                    .map(row -> row.with(
                            "small",
                            row.get("k", String.class).isEmpty() ? row.get("x").toString() + "e99" : 1))
                    .toList();
        }
    }
}
