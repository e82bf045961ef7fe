package io.silt.internal.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.operator.OperatorDriver;
import io.silt.internal.operator.StatefulOperator;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A stream's rows equal DuckDB's for the same SQL over the finished input, however the batches fall. */
class QueryModelTest {
    private static final int BATCHES = 6;

    @TempDir
    Path folder;

    static List<QueryForms> forms() {
        return QueryForms.ALL;
    }

    @ParameterizedTest
    @MethodSource("forms")
    void givesTheBatchAnswerForEachForm(QueryForms form) {
        assertThat(check(List.of(form), QueryForms.ALL.indexOf(form), BATCHES).rows())
                .isPositive();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void givesTheBatchAnswerForFormsCombined(int seed) {
        Random random = new Random(seed * 7919L);
        check(
                Stream.generate(() -> QueryForms.ALL.get(random.nextInt(QueryForms.ALL.size())))
                        .limit(2 + random.nextInt(2))
                        .toList(),
                seed,
                BATCHES + 2);
    }

    /** The many ways in which SQL lets one write a thing. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "WITH a AS MATERIALIZED (FROM input) SELECT LK, Lv + 1 AS more, more * 2 AS most, sum(most) OVER (ORDER BY LT) AS total FROM a WHERE more > 1",
                "SELECT m.Big AS big, s.Inner.x, count(*) OVER (ORDER BY lt) AS n FROM (SELECT lt, MAP {'Big': lv} AS m, {'inner': {'x': lk}} AS s FROM input)",
                "SELECT to_json(i)->>'lk' AS k, max(lv) OVER (ORDER BY lt) AS n FROM (SELECT lk, lv, lt FROM input) i",
                "SELECT lk, sum(lv) AS lv, date_trunc('hour', lt)::TIMESTAMP::VARCHAR AS hour FROM input GROUP BY lk, date_trunc('hour', lt) HAVING lv > 2",
                "SELECT date_trunc('day', lt AT TIME ZONE 'Asia/Kolkata') AS day, epoch(max(lt) - min(lt)) AS span, list(lid ORDER BY lid) AS ids FROM input GROUP BY day",
                "SELECT time_bucket(INTERVAL 5 MINUTES, lt) AS b, sum(lv * (SELECT count(*) FROM range(3))) AS n, epoch(avg(lt - date_trunc('hour', lt))) AS mean FROM input GROUP BY b",
                "SELECT input.* EXCLUDE (lt) REPLACE (lv * 2 AS lv), \"order\".* RENAME (rk AS key) FROM other \"order\" JOIN input ON rt = lt",
                "SELECT * FROM (SELECT lk AS k, lt AS t, lid FROM input) NATURAL LEFT JOIN (SELECT rk AS k, rt AS t, rid FROM other)",
                "SELECT lid, b.rid, c.rid AS next FROM input LEFT JOIN other b ON b.rt = lt JOIN other c ON c.rt BETWEEN b.rt AND b.rt + INTERVAL 1 MINUTE",
                "SELECT lt AS t, lk FROM input UNION ALL BY NAME SELECT rv, rt AS t FROM other",
                "SELECT lk, NULL AS t FROM input UNION SELECT rk, rt FROM other",
                "SELECT lid, n, size FROM (VALUES (0, 'small'), (3, 'large')) sizes(least, size) JOIN input ON lv >= least, unnest(range(lv)) u(n) WHERE n > 2",
                "SELECT lid, size FROM input ASOF LEFT JOIN (VALUES (1, 'small'), (3, 'large')) sizes(least, size) ON lv >= least",
                "SELECT lid, unnest([lv, sum(lv) OVER (ORDER BY lt)]) AS n FROM input WHERE lk IN (SELECT 'k' || range FROM range(1) WHERE range <= lv)"
            })
    void givesTheBatchAnswerHoweverItIsWritten(String sql) {
        try (OperatorDriver driver = new OperatorDriver(folder, 1, 4)) {
            StatefulOperator query = driver.query(sql);

            assertThat(driver.run(query, Map.of())).isNotEmpty().isEqualTo(driver.batchAnswer(sql));
            assertThat(query.output().schema()).isEqualTo(driver.session.schemaOf(driver.overTables(sql)));
        }
    }

    static IntStream manySeeds() {
        return IntStream.range(100, 100 + Integer.getInteger("silt.chains", 12));
    }

    @Tag("exhaustive")
    @ParameterizedTest
    @MethodSource("manySeeds")
    void combinesManyMore(int seed) {
        givesTheBatchAnswerForFormsCombined(seed);
    }

    static Stream<QueryForms> someOfEachKind() {
        return IntStream.range(0, QueryForms.ALL.size())
                .filter(i -> i % 5 == 2)
                .mapToObj(QueryForms.ALL::get)
                .filter(QueryForms::isBounded);
    }

    @Tag("exhaustive")
    @ParameterizedTest
    @MethodSource("someOfEachKind")
    void keepsItsStateBoundedAsTheStreamGrowsTenfold(QueryForms form) {
        // A dozen batches are enough for the state's files to be merged once.
        long ofShort = check(List.of(form), 1, 12).stateRows();
        assertThat(check(List.of(form), 1, 120).stateRows()).isLessThan(3 * ofShort);
    }

    private record Outcome(int rows, long stateRows) {}

    private Outcome check(List<QueryForms> forms, long seed, int batches) {
        String sql = QueryForms.chain(forms, false);
        try (OperatorDriver driver = new OperatorDriver(folder, seed, batches)) {
            List<String> rows = driver.run(driver.query(sql), Map.of());
            assertThat(driver.quarantined).as(sql).isEmpty();
            assertThat(rows).as(sql).isEqualTo(driver.batchAnswer(QueryForms.chain(forms, true)));
            return new Outcome(rows.size(), driver.mostStateRows);
        }
    }
}
