package io.silt.internal.operator.aggregate;

import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.testing.Fixtures;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A result that cannot be computed costs its own group, and no other. */
class FailingGroupsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"update", "complete"})
    void aGroupLeavesTheTableUntilItsSumFitsAgain(String mode) {
        Project project = new Project(folder)
                .table("groupBy: k\naggregate: {total: sum(v)}\noutputMode: " + mode)
                .file(event("a", "x", 0, Long.MAX_VALUE), event("b", "y", 0, 1))
                .file(event("c", "x", 0, 1))
                .file(event("d", "y", 0, 1))
                .run();
        assertThat(project.rows("out", "k, total")).containsExactly("y 2");
        assertThat(project.rows("out_quarantine", "reason, body, detail"))
                .singleElement()
                .asString()
                .startsWith("error {\"k\":\"x\"} aggregate.total: sum(v) fails: Conversion Error");
        assertThat(project.file(event("e", "x", 0, -2)).run().rows("out", "k, total"))
                .containsExactly("x " + (Long.MAX_VALUE - 1), "y 2");
    }

    @Test
    void anOverflowThatFormatOneHasStoredCostsOnlyItsGroup() {
        Project project = Fixtures.open("overflow", folder).run();
        assertThat(project.rows("out", "k, total")).contains("y 4").noneMatch(row -> row.startsWith("x"));
        assertThat(project.rows("out_quarantine", "reason, decode(body)->>'k'")).containsExactly("error x");
    }

    @Test
    void theOnlyGroupGivesNoRow() {
        Project project = new Project(folder)
                .table("aggregate: {total: sum(v), n: count(*)}\noutputMode: complete")
                .file(event("a", "x", 0, Long.MAX_VALUE), event("b", "y", 0, 1))
                .run();
        assertThat(project.rows("out", "n")).isEmpty();
        assertThat(project.rows("out_quarantine", "reason, body")).containsExactly("error {}");
    }

    @Test
    void aSumPastTheWidestDecimalSurvivesTheFoldingOfItsState() {
        Project project = new Project(folder).table("""
                groupBy: k
                aggregate: {total: 'sum((v::VARCHAR || repeat(''0'', 37))::DECIMAL(38, 0))'}
                outputMode: update""");
        project.file(event("a", "x", 0, 9), event("b", "x", 0, 9), event("c", "y", 0, 6), event("d", "y", 0, 6));
        IntStream.range(0, 9).forEach(n -> project.file(event("e", "x", 0, 9), event("f", "z", 0, 1)));
        assertThat(project.run().rows("out", "k, total")).containsExactly("z 9" + "0".repeat(37));
        assertThat(project.file(event("g", "y", 0, -5)).run().rows("out", "k, total"))
                .contains("y 7" + "0".repeat(37));
    }

    @ParameterizedTest
    @ValueSource(strings = {"count(*)", "count(DISTINCT id)"})
    void aDeviationOverNanOrInfinityIsNan(String beside) {
        Project project = new Project(folder)
                .table("""
                        sql: SELECT id[1] AS id, k::DOUBLE AS x FROM input
                        groupBy: id
                        aggregate: {spread: round(stddev(x)), square: var_pop(x), n: %s}
                        outputMode: update""".formatted(beside))
                .file(event("a", "NaN", 0, 0), event("b", "1", 0, 0), event("c", "1", 0, 0), event("d", "1e300", 0, 0))
                .file(
                        event("a", "1", 0, 0),
                        event("b", "-Infinity", 0, 0),
                        event("c", "3", 0, 0),
                        event("d", "1e300", 0, 0))
                .file(event("e", "1e300", 0, 0), event("e", "-1e300", 0, 0), event("f", "NaN", 0, 0))
                .run();
        assertThat(project.rows("out", "id, spread, square"))
                .containsExactly(
                        "a NaN NaN", "b NaN NaN", "c 1.0 1.0", "d 0.0 0.0", "e Infinity Infinity", "f null NaN");
    }

    @Test
    void anAggregateThatFailsInItselfCostsItsWindow() {
        Project project = new Project(folder)
                .table("""
                        watermark: {column: t, delay: 0s}
                        window: {size: 5m}
                        aggregate: {fit: 'round(corr(k::DOUBLE, v))'}""")
                .file(
                        event("a", "NaN", 0, 1),
                        event("b", "1", 1, 2),
                        event("c", "1", 5, 1),
                        event("d", "2", 6, 2),
                        event("e", "1", 10, 1))
                .run();
        assertThat(project.rows("out", "window_start, fit")).containsExactly("10:05 1.0");
        assertThat(project.rows("out_quarantine", "reason, decode(body)->>'window_start', detail[:14]"))
                .containsExactly("error 2026-03-01 10:00:00+00 aggregate.fit:");
    }
}
