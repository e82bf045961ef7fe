package io.silt.internal.operator.process;

import static io.silt.testing.Project.event;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.KeyContext;
import io.silt.KeyedProcessor;
import io.silt.Row;
import io.silt.internal.operator.OperatorDriver;
import io.silt.internal.pipeline.step.ProcessSpec;
import io.silt.stream.Silt;
import io.silt.testing.Project;
import io.silt.testing.QuietTotals;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProcessTest {
    private static final String TIME = "watermark: {column: t, delay: 2m}\n";

    @TempDir
    Path folder;

    private Project project(Class<? extends KeyedProcessor> processor) {
        return new Project(folder).table(TIME + "process: {class: " + processor.getName() + ", keys: k}");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void givesTheSessionsThatSqlFindsHoweverTheBatchesFall(int seed) {
        try (OperatorDriver driver = new OperatorDriver(folder, seed, 12)) {
            KeyedProcessor renamed = new QuietTotals() {
                @Override
                public void onRow(Row row, KeyContext context) {
                    super.onRow(
                            row.with("id", row.get("lid")).with("v", requireNonNullElse(row.get("lv"), 0L)), context);
                }

                @Override
                public void onTimer(KeyContext context) {
                    context.emit(context.state()
                            .orElseThrow()
                            .with("k", context.key().get("lk"))
                            .with("t", context.time()));
                    context.clearState();
                }
            };

            assertThat(driver.run(
                            new ProcessOperator(new ProcessSpec(renamed, List.of("lk")), OperatorDriver.stream("l")),
                            Map.of("t", 0L)))
                    .isNotEmpty()
                    .isEqualTo(driver.batchAnswer("""
                            SELECT lk, list(lid::VARCHAR ORDER BY lt, lid) AS ids, coalesce(sum(lv), 0)::BIGINT AS total, max(lt) + INTERVAL 3 MINUTES AS t
                            FROM (SELECT *, count(*) FILTER (opens) OVER (PARTITION BY lk ORDER BY lt) AS number
                                  FROM (SELECT *, lt - lag(lt) OVER (PARTITION BY lk ORDER BY lt) > INTERVAL 3 MINUTES AS opens FROM input))
                            GROUP BY lk, number"""));
            assertThat(driver.quarantined).isEmpty();
        }
    }

    @Test
    void aCallThatThrowsHasNoEffectAndCostsOnlyItsRow() {
        Project project = project(QuietTotals.class)
                .file(event("b", "x", 2, 2), event("bad", "x", 3, -1), event("a", "x", 1, 1), event("c", "y", 6, 4))
                .run()
                .file(event("late", "x", 3, 8), event("end", "z", 30, 0))
                .run();

        assertThat(project.rows("out", "k, ids, total, t")).containsExactly("x [a, b] 3 10:05", "y [c] 4 10:09");
        assertThat(project.rows("out_quarantine", "reason, decode(body)->>'id'"))
                .containsExactly("error bad", "late late");
        assertThat(project.rows("out_quarantine", "detail"))
                .contains("process: io.silt.testing.QuietTotals fails: java.lang.IllegalStateException: negative");
    }

    public static final class Misdeclared extends QuietTotals {
        @Override
        public String columns() {
            return "k string, ids array<string>, total byte, t timestamp";
        }
    }

    @Test
    void aTimerThatEmitsWhatDoesNotFitIsQuarantinedUnderItsKey() {
        Project project = project(Misdeclared.class)
                .file(event("a", "x", 1, 300), event("b", "y", 1, 3), event("end", "z", 30, 0))
                .run();

        assertThat(project.rows("out", "k, total")).containsExactly("y 3");
        assertThat(project.rows("out_quarantine", "decode(body)->>'k', detail"))
                .singleElement(InstanceOfAssertFactories.STRING)
                .startsWith("x process: ")
                .contains(
                        "at its timer of 2026-03-01T10:04:00Z",
                        "'total' is declared as byte, which cannot hold the Long 300");
    }

    public static final class Outage extends QuietTotals {
        static volatile boolean isOver;
        private boolean isDown;

        @Override
        public void onRow(Row row, KeyContext context) {
            isDown |= !isOver && row.get("id").equals("b");
            if (isDown) {
                throw new IllegalStateException("the model is gone");
            }
            super.onRow(row, context);
        }
    }

    @Test
    void aProcessorThatIsOutOfOrderStopsTheTableAndLosesNothing() {
        Project project =
                project(Outage.class).file(event("a", "x", 1, 1), event("b", "x", 2, 2), event("end", "z", 30, 0));

        assertThatThrownBy(project::run).hasMessageContaining("the model is gone. The batch runs again");
        Outage.isOver = true;

        assertThat(project.run().rows("out", "ids")).containsExactly("[a, b]");
        assertThat(project.rows("out_quarantine", "reason")).isEmpty();
    }

    public static final class Heartbeat implements KeyedProcessor {
        @Override
        public String columns() {
            return "t timestamp";
        }

        @Override
        public void onRow(Row row, KeyContext context) {
            context.setTimer(Instant.EPOCH);
        }

        @Override
        public void onTimer(KeyContext context) {
            context.emit(Row.of(Map.of("t", context.time())));
            context.setTimer(context.time().plusSeconds(600));
        }
    }

    @Test
    void timersSetTimersUpToTheWatermarkAndEndWithAFinishedTable() {
        Project project = new Project(folder)
                .tables(
                        "silver: {from: {files: {path: inbox}}, %s}\nout: {from: silver, %s, process: {class: %s, keys: k}}"
                                .formatted(Project.PARSE, TIME.strip(), Heartbeat.class.getName()))
                .file(event("a", "x", 1, 1), event("b", "y", 24, 1))
                .run();

        assertThat(project.rows("out", "t")).containsExactly("10:01", "10:11", "10:21");
        try (Silt silt = Silt.open(folder.resolve("lake").toString(), Map.of())) {
            assertThat(silt.table("silver")
                            .withWatermark("t", "2m")
                            .process(new Heartbeat(), "k")
                            .collect())
                    .extracting(row -> row.get("t"))
                    .containsExactly(Project.at(1), Project.at(24));
        }
    }

    @Test
    void keysThatAreClearedLeaveTheStateAndOthersCountTowardsItsLimit() {
        Project project = new Project(folder)
                .table(TIME + "maxStateRows: 3\nprocess: {class: io.silt.testing.QuietTotals, keys: k}");
        IntStream.range(0, 10).forEach(i -> project.file(event("a", "k" + i, 3 * i, 1)));

        assertThat(project.run().rows("out", "k")).hasSize(8);
        project.file(IntStream.range(0, 5)
                        .mapToObj(i -> event("a", "n" + i, 40, 1))
                        .toArray(String[]::new))
                .file(event("a", "z", 42, 1));
        assertThatThrownBy(project::run).hasMessageContaining("Have the processor clear a key's state from a timer");
    }

    @Test
    void needsAWatermarkAndATableOfItsOwn() {
        String process = "process: {class: io.silt.testing.QuietTotals, keys: k}";

        assertThatThrownBy(new Project(folder).table(process)::run)
                .hasMessageContaining("process: rows are put in order by their event time");
        assertThatThrownBy(new Project(folder).table(TIME + process + "\nquery: FROM input")::run)
                .hasMessageContaining("a table has one of 'query', 'process'");
        assertThatThrownBy(new Project(folder).table(TIME + "process: {class: java.lang.String, keys: k}")::run)
                .hasMessageContaining("java.lang.String does not implement io.silt.KeyedProcessor");
    }
}
