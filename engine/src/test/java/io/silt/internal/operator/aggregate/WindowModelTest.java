package io.silt.internal.operator.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.operator.OperatorDriver;
import io.silt.internal.pipeline.step.AggregationSpec;
import io.silt.internal.pipeline.step.WindowSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Windows over seeded streams, against DuckDB's grouping of the finished table. */
class WindowModelTest {
    private static final List<String> MERGED =
            List.of("count(*)", "sum(lv)", "max(lid) FILTER (lv > 1)", "round(stddev(lv), 6)");
    private static final List<String> DISTINCT =
            List.of("count(*)", "count(DISTINCT lv)", "sum(DISTINCT lid % 7) FILTER (lv > 1)", "round(avg(lv), 6)");
    private static final List<String> OF_ROWS = List.of("median(lv)", "list(lid ORDER BY lid)", "count(DISTINCT lv)");
    private static final List<List<String>> AGGREGATES = List.of(MERGED, DISTINCT, OF_ROWS);

    @TempDir
    Path folder;

    /** {@code windowed} is a query for the rows of {@code l} with the start {@code s} and the end {@code e} of their windows. */
    private void compare(WindowSpec window, List<String> aggregates, String windowed, int seed, int batches) {
        Map<String, String> named = new LinkedHashMap<>();
        aggregates.forEach(sql -> named.put("a" + named.size(), sql));
        try (OperatorDriver driver = new OperatorDriver(folder, seed, batches)) {
            List<String> rows = driver.run(
                    driver.aggregation(new AggregationSpec(window, List.of("lk"), named, null)),
                    Map.of("window_end", 0L));

            assertThat(rows)
                    .isNotEmpty()
                    .isEqualTo(driver.select("SELECT s, e, lk, %s FROM (%s) GROUP BY s, e, lk"
                            .formatted(String.join(", ", aggregates), windowed)));
        }
    }

    @ParameterizedTest
    @CsvSource({"300, 300, 120, 0", "420, 180, -60, 1", "1200, 10, 7, 0", "900, 20, 0, 1", "600, 60, 0, 2"})
    void hoppingWindowsGiveTheBatchAnswer(int size, int slide, int offset, int aggregates) {
        hop(size, slide, offset, aggregates, 1, 10);
    }

    @Tag("exhaustive")
    @Test
    void hoppingWindowsOfAnyShapeGiveTheBatchAnswer() {
        Random random = new Random(1);
        for (int seed = 0; seed < 12; seed++) {
            int slide = 1 + random.nextInt(seed % 2 == 0 ? 12 : 200);
            hop(
                    seed % 4 < 2 ? slide * (2 + random.nextInt(90)) : slide + random.nextInt(900),
                    slide,
                    random.nextInt(600) - 300,
                    seed % 3,
                    seed,
                    12);
        }
    }

    private void hop(int size, int slide, int offset, int aggregates, int seed, int batches) {
        compare(
                new WindowSpec.Sliding(Duration.ofSeconds(size), Duration.ofSeconds(slide), Duration.ofSeconds(offset)),
                AGGREGATES.get(aggregates),
                "FROM l, (SELECT to_timestamp(%s + range * %s) AS s, s + to_seconds(%s) AS e FROM range(-2500, 2500)) WHERE s <= lt AND lt < e"
                        .formatted(offset, slide, size),
                seed,
                batches);
    }

    @Test
    void aDayThatSlidesByAMinuteKeepsPanesAndNotWindows() {
        try (OperatorDriver driver = new OperatorDriver(folder, 1, 4)) {
            WindowSpec day = new WindowSpec.Sliding(Duration.ofDays(1), Duration.ofMinutes(1));

            List<String> rows = driver.run(
                    driver.aggregation(new AggregationSpec(day, List.of(), Map.of("n", "count(*)"), null)), Map.of());

            assertThat(rows).hasSizeGreaterThan(1440);
            assertThat(driver.mostStateRows).isLessThan(50);
        }
    }

    @Test
    void aDistinctCountKeepsValuesAndNotRows() {
        try (OperatorDriver driver = new OperatorDriver(folder, 1, 3)) {
            driver.session.execute("INSERT INTO l SELECT l.* FROM l, range(100)");
            WindowSpec day = new WindowSpec.Sliding(Duration.ofDays(1), Duration.ofDays(1));

            List<String> rows = driver.run(
                    driver.aggregation(
                            new AggregationSpec(day, List.of(), Map.of("n", "count(DISTINCT (lk, lv))"), null)),
                    Map.of());

            assertThat(rows)
                    .isEqualTo(
                            driver.select(
                                    "SELECT date_trunc('day', lt) AS s, s + INTERVAL 1 DAY, count(DISTINCT (lk, lv)) FROM l GROUP BY s"));
            assertThat(driver.mostStateRows).isLessThan(20);
        }
    }

    @ParameterizedTest
    @CsvSource({"3, 5, 0", "4, 7, 1", "3, 2, 2"})
    void aSessionEndsAtItsLongestLengthAndTheNextRowStartsAnother(int gap, int longest, int aggregates) {
        String rowByRow = """
                WITH RECURSIVE sorted AS (SELECT *, row_number() OVER (ORDER BY lk, lt) AS n FROM l),
                walk AS (
                    SELECT *, lt AS s FROM sorted WHERE n = 1
                    UNION ALL
                    SELECT b.*, CASE WHEN b.lk IS NOT DISTINCT FROM a.lk AND b.lt <= a.lt + to_minutes(%1$s) AND b.lt < a.s + to_minutes(%2$s) THEN a.s ELSE b.lt END
                    FROM walk a JOIN sorted b ON b.n = a.n + 1)
                SELECT *, least(max(lt) OVER (PARTITION BY lk, s) + to_minutes(%1$s), s + to_minutes(%2$s)) AS e FROM walk""".formatted(gap, longest);

        compare(
                new WindowSpec.Sessions(Duration.ofMinutes(gap), Duration.ofMinutes(longest)),
                AGGREGATES.get(aggregates),
                rowByRow,
                gap + longest,
                10);
    }
}
