package io.silt.internal.operator.join;

import static io.silt.internal.operator.OperatorDriver.MINUTE;
import static io.silt.internal.operator.OperatorDriver.stream;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.operator.OperatorDriver;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Joins of seeded streams, against DuckDB's join of the finished tables. */
class JoinModelTest {
    @TempDir
    Path folder;

    private static JoinSide side(String name, boolean keyed) {
        return new JoinSide(stream(name), keyed ? List.of(name + "k") : List.of());
    }

    private static String expected(JoinType type, String on) {
        return "SELECT * FROM (SELECT * EXCLUDE (batch) FROM l) %s JOIN (SELECT * EXCLUDE (batch) FROM r) ON %s"
                .formatted(type, on);
    }

    @ParameterizedTest
    @EnumSource(JoinType.class)
    void aJoinGivesTheRowsOfTheBatchJoin(JoinType type) {
        assertThat(joinAtRandom(type, type.name().hashCode(), 6)).isNotEmpty();
    }

    @Tag("exhaustive")
    @ParameterizedTest
    @EnumSource(JoinType.class)
    void aJoinGivesThemForManyBoundsAndConditions(JoinType type) {
        for (int seed = 10; seed < 13; seed++) {
            joinAtRandom(type, seed + type.name().hashCode(), 10);
        }
    }

    private List<String> joinAtRandom(JoinType type, int seed, int batches) {
        Random random = new Random(seed * 7919L);
        long lower = (random.nextInt(9) - 5) * MINUTE + random.nextInt(2);
        TimeBounds bounds =
                new TimeBounds(lower, (lower / MINUTE + 1 + random.nextInt(5)) * MINUTE - random.nextInt(2));
        boolean keyed = random.nextInt(3) > 0;
        String condition = List.of("true", "lv <= rv + 1", "lv > 1 AND rv <> 2", "lv = rv OR lv IS NULL", "true")
                .get(seed % 5);
        String on = "%s AND epoch_us(rt) - epoch_us(lt) BETWEEN %s AND %s AND (%s)"
                .formatted(keyed ? "lk = rk" : "true", bounds.lower(), bounds.upper(), condition);
        try (OperatorDriver driver = new OperatorDriver(folder, seed, batches)) {
            JoinOperator join =
                    new JoinOperator(type, side("l", keyed), side("r", keyed), bounds, condition, driver.syntax);

            List<String> rows = driver.run(
                    join,
                    type.writesPairs()
                            ? Map.of("lt", bounds.leftLag(), "rt", bounds.rightLag())
                            : Map.of("lt", bounds.leftLag()));

            assertThat(rows).as(on).isEqualTo(driver.select(expected(type, on)));
            return rows;
        }
    }

    @Test
    void aValueThatFailsTheConditionCostsItsOwnRowUnlessAnEarlierPartSparesIt() {
        try (OperatorDriver driver = new OperatorDriver(folder, 1, 4)) {
            driver.session.execute("UPDATE l SET lk = CASE lid WHEN 1 THEN 'bad' WHEN 2 THEN 'spared' ELSE '3' END");
            JoinOperator join = new JoinOperator(
                    JoinType.LEFT,
                    side("l", false),
                    side("r", false),
                    new TimeBounds(0, 5 * MINUTE),
                    "lid <> 2 AND lk::INTEGER > rv",
                    driver.syntax);

            List<String> rows = driver.run(join, Map.of());

            driver.session.execute("DELETE FROM l WHERE lid = 1");
            assertThat(rows)
                    .isEqualTo(driver.select(expected(
                            JoinType.LEFT, "lid <> 2 AND 3 > rv AND rt BETWEEN lt AND lt + INTERVAL 5 MINUTES")));
            assertThat(driver.quarantined)
                    .singleElement()
                    .asString()
                    .startsWith("query: CAST(lk AS INTEGER) fails")
                    .contains("'bad'");
        }
    }

    @Test
    void aPairThatFailsTheConditionIsQuarantinedAndItsRowsMatchOthers() {
        try (OperatorDriver driver = new OperatorDriver(folder, 2, 4)) {
            driver.session.execute("UPDATE l SET lv = 1e12 WHERE lid = 1; UPDATE r SET rv = 1e12 WHERE rid = 1");
            JoinOperator join = new JoinOperator(
                    JoinType.INNER,
                    side("l", false),
                    side("r", false),
                    new TimeBounds(-60 * MINUTE, 60 * MINUTE),
                    "lv * rv > 3",
                    driver.syntax);

            assertThat(driver.run(join, Map.of()))
                    .isEqualTo(driver.select(expected(JoinType.INNER, "try(lv * rv > 3)")));
            assertThat(driver.quarantined).singleElement().asString().contains("Overflow in multiplication");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "LEFT, AT_OR_BEFORE, >=, , true",
        "INNER, BEFORE, >, 3, false",
        "INNER, AT_OR_AFTER, <=, , true",
        "LEFT, AFTER, <, 3, true"
    })
    void anAsofJoinGivesTheRowsOfTheBatchJoin(
            JoinType type, AsofJoinOperator.Match match, String comparison, Integer minutes, boolean keyed) {
        Duration forgetAfter = minutes == null ? null : Duration.ofMinutes(minutes);
        try (OperatorDriver driver = new OperatorDriver(folder, match.name().hashCode(), 12)) {
            AsofJoinOperator join = new AsofJoinOperator(type, side("l", keyed), side("r", keyed), match, forgetAfter);

            List<String> rows = driver.run(
                    join, join.output().eventTime() == null ? Map.of("rt", 0L) : Map.of("lt", join.watermarkLag()));

            // DuckDB may take any of the right rows that have the same time.
            String nearest =
                    "SELECT lid AS id, n.* EXCLUDE (batch) FROM l ASOF JOIN (FROM r QUALIFY rid = %s(rid) OVER (PARTITION BY %s rt)) n ON %s lt %s rt WHERE abs(date_diff('minute', lt, rt)) <= %s"
                            .formatted(
                                    match.looksBack() ? "max" : "min",
                                    keyed ? "rk," : "",
                                    keyed ? "lk = rk AND" : "",
                                    comparison,
                                    minutes == null ? 1000 : minutes);
            assertThat(rows)
                    .isNotEmpty()
                    .isEqualTo(driver.select(
                            "SELECT * EXCLUDE (batch, id) FROM l %s JOIN (%s) ON id = lid".formatted(type, nearest)));
        }
    }

    @Tag("exhaustive")
    @Test
    void anAsofJoinKeepsLittleOfALongStream() {
        try (OperatorDriver driver = new OperatorDriver(folder, 1, 60)) {
            driver.run(
                    new AsofJoinOperator(
                            JoinType.LEFT, side("l", true), side("r", true), AsofJoinOperator.Match.AT_OR_BEFORE, null),
                    Map.of());

            assertThat(driver.mostStateRows).isLessThan(50);
        }
    }
}
