package io.silt.internal.runtime;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.SiltException;
import io.silt.internal.execution.Environment;
import io.silt.internal.execution.batch.BatchProgress;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.pipeline.Freshness;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.storage.StorageException;
import io.silt.testing.FunctionApp;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The timer rests while the trigger works, and steps in for whatever that leaves undone. */
class WatchdogTest {
    @TempDir
    Path folder;

    private final MemoryHub hub = new MemoryHub(2);
    private Project project;
    private int sent;

    @BeforeEach
    void define() {
        project = new Project(folder).with(hub::in).tables(FunctionApp.LAYERS);
    }

    private List<HubEvent> send(int partition) {
        return List.of(hub.send(partition, project.clock.instant(), event("e" + sent++, "x", 1, 0)));
    }

    /** Each tick is on a new instance. Returns, for each minute, whether the tables ran. */
    private String minutes(int count, Runnable everyTenSeconds) {
        StringBuilder ran = new StringBuilder();
        for (int step = 1; step <= 6 * count; step++) {
            project.clock.advance(Duration.ofSeconds(10));
            everyTenSeconds.run();
            if (step % 6 == 0) {
                try (FunctionApp cold = new FunctionApp(project)) {
                    ran.append(cold.tick() ? 'R' : '.');
                }
            }
        }
        return ran.toString();
    }

    private String minutes(int count) {
        return minutes(count, () -> {});
    }

    private long count(String table) {
        return project.rows(table, "1").size();
    }

    @Test
    void aLoneEventIsInSilverWhenItsDeliveryReturns() {
        try (FunctionApp app = new FunctionApp(project)) {
            for (int partition : List.of(0, 1, 1, 0)) {
                project.clock.advance(Duration.ofSeconds(1));
                app.deliver(partition, send(partition));
                assertThat(count("silver")).isEqualTo(sent);
            }
        }
    }

    @Test
    void itRestsBesideAHealthyTriggerAndPullsOnlyThePartitionThatHasStalled() {
        try (FunctionApp app = new FunctionApp(project)) {
            assertThat(minutes(3, () -> app.deliver(0, send(0)))).isEqualTo("R..");

            send(1);
            assertThat(minutes(3, () -> app.deliver(0, send(0)))).isEqualTo("..R");
            assertThat(count("silver")).isEqualTo(sent);

            send(1);
            project.clock.advance(Duration.ofMinutes(2));
            app.deliver(0, send(0));
            send(0);
            minutes(1);
            assertThat(project.rows("bronze", "\"partition\", count(*) OVER (PARTITION BY \"partition\")"))
                    .containsOnly("0 37", "1 2");
        }
    }

    @Test
    void theBacklogOfAnExistingHubIsLeftToTheTriggerUnlessThatNeverStarts() {
        project.clock.advance(Duration.ofHours(-1));
        List<HubEvent> first = send(0);
        send(0);
        send(1);
        project.clock.advance(Duration.ofHours(1));

        minutes(2);
        assertThat(count("bronze")).isZero();

        try (FunctionApp app = new FunctionApp(project)) {
            app.deliver(0, first);
        }
        minutes(1);
        assertThat(project.rows("bronze", "\"partition\"")).containsExactly("0", "1");
        minutes(1);
        assertThat(count("silver")).isEqualTo(3);
    }

    @Test
    void aPullEndsOnceTheTriggerIsBackEvenIfThatBringsOnlyRepeats() {
        project.tables("bronze: {from: {eventHubs: {name: hub, maxEventsPerTrigger: 1}}}");
        List<HubEvent> first = send(0);
        send(0);
        send(0);
        minutes(2);
        project.clock.advance(Duration.ofMinutes(2));

        try (FunctionApp trigger = new FunctionApp(project);
                FunctionApp timer = new FunctionApp(
                        project, project.environment().withListener(pulled -> trigger.deliver(0, first)))) {
            timer.tick();
        }

        assertThat(count("bronze")).isEqualTo(1);
    }

    @Test
    void aTailThatTheHostSkipsAfterASilenceIsFetchedWithinFiveMinutesAndTheTimerThenKeepsUp() {
        assertThat(minutes(3)).isEqualTo("R..");
        send(0);

        assertThat(minutes(3)).isEqualTo("..R");
        assertThat(count("silver")).isEqualTo(1);
        assertThat(minutes(3, () -> send(0))).isEqualTo("RRR");
        assertThat(minutes(4)).endsWith(".");
        assertThat(count("silver")).isEqualTo(sent);
    }

    @Test
    void withoutAnyReasonTheTablesRunOnceAnHour() {
        assertThat(minutes(62)).isEqualTo("R" + ".".repeat(59) + "R.");
    }

    @Test
    void idleWindowsCloseAfterTheLastDelivery() {
        project.tables(FunctionApp.LAYERS.replace("delay: 1m}, window", "delay: 1m, idle: 1m}, window"));
        try (FunctionApp app = new FunctionApp(project)) {
            minutes(1, () -> app.deliver(0, send(0)));
        }

        assertThat(minutes(6)).contains("R").endsWith(".");
        assertThat(project.rows("gold", "n")).containsExactly("6");
    }

    @Test
    void schedulesFireAndOtherSourcesAreAskedAsOftenAsTheFreshnessNeeds() {
        project.tables(FunctionApp.LAYERS + "\ncopy: {from: silver, trigger: {cron: '*/4 * * * *'}}");
        assertThat(minutes(9)).isEqualTo("R..R...R.");

        project.tables(FunctionApp.LAYERS + "\nfiles: {from: {files: {path: inbox}}}");
        assertThat(minutes(3)).isEqualTo("RRR");
        project.setting(Freshness.SETTING, "4 minutes");
        assertThat(minutes(7)).isEqualTo("R..R..R");
    }

    @Test
    void aPausedTableKeepsTheTimerReportingAndCatchesUpOnceResumed() {
        try (FunctionApp app = new FunctionApp(project)) {
            assertThat(minutes(2, () -> app.deliver(0, send(0)))).isEqualTo("R.");
            project.using(pipeline -> {
                pipeline.admin().setPaused("silver", true);
                return true;
            });
            assertThat(minutes(2, () -> app.deliver(0, send(0)))).isEqualTo("RR");
        }
        project.using(pipeline -> {
            pipeline.admin().setPaused("silver", false);
            return true;
        });

        assertThat(minutes(2)).isEqualTo("R.");
        assertThat(count("silver")).isEqualTo(sent);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "null", "{}", "[1", "{\"time\": \"soon\"}"})
    void aDamagedHeartbeatOnlyBringsOnARun(String content) {
        assertThat(minutes(2)).isEqualTo("R.");
        project.write("lake/_checkpoints/bronze/last-pass.json", content.getBytes(UTF_8));
        project.write("lake/_checkpoints/bronze/last-tick.json", content.getBytes(UTF_8));

        assertThat(minutes(2)).isEqualTo("R.");
    }

    @Test
    void heartbeatsFromAClockThatWasAheadSilenceNothing() {
        project.clock.advance(Duration.ofDays(1));
        try (FunctionApp app = new FunctionApp(project)) {
            minutes(1, () -> app.deliver(0, send(0)));
        }
        send(0);
        project.clock.advance(Duration.ofDays(-1));

        assertThat(minutes(1)).isEqualTo("R");
        assertThat(count("silver")).isEqualTo(sent);
    }

    @Test
    void deliveriesThatComeFasterThanTheFreshnessShareAPass() {
        try (FunctionApp app = new FunctionApp(project)) {
            List<HubEvent> next = send(0);
            for (int second = 0; second < 25; second++) {
                List<HubEvent> due = next;
                project.clock.advance(Duration.ofSeconds(1));
                send(1);
                next = send(0);
                app.deliver(0, due);
                app.deliver(1, hub.events(1).subList(Math.max(0, second - 1), second));
            }
        }

        assertThat(project.progress)
                .filteredOn(batch -> batch.table().equals("silver"))
                .hasSizeBetween(3, 5);
        minutes(3);
        assertThat(count("silver")).isEqualTo(sent);
    }

    @Test
    void sparsePartitionsThatDeliverOutOfStepShareAPass() {
        try (FunctionApp app = new FunctionApp(project)) {
            for (int cycle = 0; cycle < 4; cycle++) {
                List<HubEvent> first = send(0);
                project.clock.advance(Duration.ofSeconds(2));
                List<HubEvent> second = send(1);
                project.clock.advance(Duration.ofSeconds(8));
                app.deliver(0, first);
                project.clock.advance(Duration.ofSeconds(2));
                List<HubEvent> third = send(0);
                int passes = project.progress.size();
                app.deliver(1, second);

                assertThat(project.progress.stream().skip(passes))
                        .extracting(BatchProgress::table)
                        .containsExactly("bronze");
                project.clock.advance(Duration.ofSeconds(10));
                app.deliver(0, third);
                assertThat(count("silver")).isEqualTo(sent);
            }
        }
    }

    /** The host's retry brings only repeats, which run nothing, so the timer alone must see to the rest. */
    @Test
    @Tag("exhaustive")
    void whereverAnInstanceDiesTheTimerCompletesItsPass() {
        for (int survives = 0; ; survives++) {
            MemoryHub own = new MemoryHub(1);
            project =
                    new Project(folder.resolve("run" + survives)).with(own::in).tables(FunctionApp.LAYERS);
            AtomicInteger writesLeft = new AtomicInteger(Integer.MAX_VALUE);
            Environment dying = WatchedStorage.watch(project.environment(), (operation, key, call) -> {
                if (writesLeft.addAndGet(WatchedStorage.changesSomething(operation) ? -1 : 0) < 0) {
                    throw new StorageException("injected", null);
                }
                call.run();
            });
            try (FunctionApp app = new FunctionApp(project, dying)) {
                app.deliver(0, List.of(own.send(0, project.clock.instant(), event("a", "x", 1, 0))));
                assertThat(minutes(2)).isEqualTo("R.");
                writesLeft.set(survives);
                app.deliver(0, List.of(own.send(0, project.clock.instant(), event("b", "x", 7, 0))));
            } catch (SiltException e) {
                assertThat(e).hasMessageContaining("injected");
            }

            minutes(5);
            assertThat(project.rows("silver", "id"))
                    .as("after %s writes", survives)
                    .containsExactly("a", "b");
            assertThat(project.rows("gold", "window_start, n")).containsExactly("10:00 1");
            if (writesLeft.get() >= 0) {
                assertThat(survives).isGreaterThan(10);
                return;
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"10, PT10S", "' 90 ', PT1M30S", "1 minute, PT1M", "1h, PT1H"})
    void theFreshnessIsInSecondsUnlessItHasAUnit(String setting, Duration expected) {
        assertThat(Freshness.of(new Settings(Map.of(Freshness.SETTING, setting)))
                        .target())
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "2 hours", "-5", "soon"})
    void aFreshnessOutOfRangeIsRefusedByName(String setting) {
        assertThatThrownBy(() -> new FunctionApp(project.setting(Freshness.SETTING, setting)))
                .hasMessageContaining("SILT_FRESHNESS is wrong");
    }
}
