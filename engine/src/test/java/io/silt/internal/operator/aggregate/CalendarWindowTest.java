package io.silt.internal.operator.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CalendarWindowTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            size: 1 day, timeZone: Europe/Rome         | 2025-03-30T21:59:59Z | 2025-03-29T23:00:00Z 2025-03-30T22:00:00Z
            size: 1 day, timeZone: Europe/Rome         | 2025-10-25T22:00:00Z | 2025-10-25T22:00:00Z 2025-10-26T23:00:00Z
            size: 1 hour, timeZone: Europe/Rome        | 2025-10-26T00:30:00Z | 2025-10-26T00:00:00Z 2025-10-26T01:00:00Z
            size: 2 hours, timeZone: Europe/Rome       | 2025-10-26T00:30:00Z | 2025-10-25T22:00:00Z 2025-10-26T01:00:00Z
            size: 1 hour, timeZone: Asia/Kathmandu     | 2025-01-01T00:00:00Z | 2024-12-31T23:15:00Z 2025-01-01T00:15:00Z
            size: 1 day, timeZone: America/Sao_Paulo   | 2018-11-04T03:00:00Z | 2018-11-04T03:00:00Z 2018-11-05T02:00:00Z
            size: 1 week, timeZone: '-05:00'           | 2025-01-01T00:00:00Z | 2024-12-30T05:00:00Z 2025-01-06T05:00:00Z
            size: 1 month                              | 2024-02-29T23:59:59Z | 2024-02-01T00:00:00Z 2024-03-01T00:00:00Z
            size: 1 quarter, timeZone: Europe/Rome     | 1969-12-31T22:00:00Z | 1969-09-30T23:00:00Z 1969-12-31T23:00:00Z
            """)
    void aRowFallsIntoTheWindowOfItsLocalTime(String window, String time, String bounds) {
        Project project = new Project(folder)
                .table("watermark: {column: t, delay: 0}\nwindow: {" + window + "}\naggregate: {n: count(*)}")
                .file("{\"t\":\"" + time + "\"}", "{\"t\":\"2026-02-01T00:00:00Z\"}")
                .file("{\"t\":\"" + time + "\"}")
                .run();
        assertThat(project.rows("out", "window_start, window_end, n")).containsExactly(bounds + " 1");
        assertThat(project.rows("out_quarantine", "reason")).containsExactly("late");
    }

    @ParameterizedTest
    @ValueSource(strings = {"window_start", "window_end"})
    void shortWindowsAddUpToTheLongOneThatHoldsThem(String column) {
        Project project = new Project(folder)
                .tables("""
                short: {from: {files: {path: inbox}}, %s, watermark: {column: t, delay: 0}, window: {size: 5m}, aggregate: {n: count(*)}}
                long: {from: short, watermark: {column: %s, delay: 0}, window: {size: 1h}, aggregate: {n: sum(n)}}""".formatted(Project.PARSE, column))
                .fileIn(
                        "inbox",
                        Stream.of(0, 59, 61, 70)
                                .map(minute -> Project.event("a", "x", minute, 0))
                                .toList())
                .run();
        assertThat(project.rows("long", "*")).containsExactly("10:00 11:00 2");
    }
}
