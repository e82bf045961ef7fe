package io.silt.internal.execution;

import static io.silt.testing.Project.at;
import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.source.BatchLimits;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where Spark would lose rows: partitions out of step, bad clocks, and silence. */
class SaferEventTimeTest {
    private static final int MINUTES = 360;
    private static final int BEHIND = 3;
    private static final String LAYERS = """
            bronze: {from: {eventHubs: {name: hub}}}
            silver: {from: bronze, %s%s}
            gold: {from: silver, watermark: {column: t, delay: 3m%s}, window: {size: 5m}, groupBy: [k], aggregate: {n: count(*), total: sum(v)}}""";
    private static final String DEDUP = ", watermark: {column: t, delay: 3m}, dedup: [id]";

    @TempDir
    Path folder;

    private final MemoryHub hub = new MemoryHub(8);

    private Project project(String name, String silver, String idle) {
        return new Project(folder.resolve(name))
                .tables(LAYERS.formatted(Project.PARSE, silver, idle))
                .with(hub::in)
                .with(environment -> environment.withLimits(new BatchLimits(200, 1 << 30, 1000)));
    }

    /** Delivers each partition's events half an hour at a time, one of them {@code lag} minutes after the others. */
    private void deliver(Project project, int lag) {
        try (PipelineRuntime pipeline = project.open()) {
            for (int now = 0; now < MINUTES + lag; now += 30) {
                for (int partition = 0; partition < 8; partition++) {
                    Instant from = at(now - (partition == BEHIND ? lag : 0));
                    pipeline.executor()
                            .ingest(
                                    "hub",
                                    String.valueOf(partition),
                                    hub.events(partition).stream()
                                            .filter(event -> !event.enqueuedTime()
                                                            .isBefore(from)
                                                    && event.enqueuedTime().isBefore(from.plusSeconds(1800)))
                                            .toList());
                    project.clock.advance(Duration.ofSeconds(2));
                    if (partition % 3 == 0) {
                        pipeline.executor().runDownstream(() -> false);
                    }
                }
            }
            assertThat(project.rows("gold", "k")).as("written without a tick").hasSizeGreaterThan(100);
            pipeline.executor().runDueAndMaintain(() -> false);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {DEDUP, ""})
    @Tag("exhaustive")
    void aPartitionThreeHoursBehindAndAnEmptyOneChangeNothing(String silver) {
        Random random = new Random(5);
        Map<String, Long> expected = new TreeMap<>();
        for (int minute = 0; minute < MINUTES; minute++) {
            for (int partition = 0; partition < 7; partition++) {
                int time = minute == MINUTES - 1 ? minute : minute - random.nextInt(3);
                hub.send(partition, at(minute), event(partition + "-" + minute, "k" + partition % 2, time, minute));
                if (time < MINUTES - 5) {
                    expected.merge(
                            at(Math.floorDiv(time, 5) * 5).getEpochSecond() + " k" + partition % 2,
                            (long) minute,
                            Long::sum);
                }
            }
        }
        Project live = project("live", silver, "");
        deliver(live, 0);
        assertThat(live.rows("gold", "epoch(window_start)::BIGINT, k, total"))
                .isEqualTo(expected.entrySet().stream()
                        .map(window -> window.getKey() + " " + window.getValue())
                        .toList());

        Project skewed = project("skewed", silver, "");
        deliver(skewed, 180);
        for (String refreshed : List.of("", "silver", "gold")) {
            assertThat((refreshed.isEmpty() ? skewed : skewed.refresh(refreshed)).rows("gold", "*"))
                    .as("refreshed: %s", refreshed)
                    .isEqualTo(live.rows("gold", "*"));
            assertThat(skewed.rows("silver", "count(*)")).containsExactly(String.valueOf(7 * MINUTES));
            assertThat(skewed.rows("silver_quarantine", "detail")).isEmpty();
            assertThat(skewed.rows("gold_quarantine", "detail")).isEmpty();
        }
        assertThat(skewed.progress)
                .filteredOn(batch -> batch.table().equals("silver"))
                .allMatch(batch -> batch.rows().input() <= 400);
    }

    @Test
    void joiningAHubWhoseBeginningHasExpiredMakesNothingLate() {
        MemoryHub old = new MemoryHub(2);
        IntStream.range(0, 200).forEach(i -> old.send(i % 2, at(i), event("e" + i, "k", i, 1)));
        IntStream.range(0, 2).forEach(partition -> old.expireBefore(partition, 5));
        Project project = project("p", DEDUP, "").with(old::in);
        try (PipelineRuntime pipeline = project.open()) {
            for (int[] delivery : new int[][] {{0, 5}, {1, 95}, {0, 95}}) {
                pipeline.executor()
                        .ingest(
                                "hub",
                                String.valueOf(delivery[0]),
                                old.events(delivery[0]).subList(0, delivery[1]));
                pipeline.executor().runDownstream(() -> false);
            }
        }
        assertThat(project.run().rows("silver", "count(*)")).containsExactly("190");
    }

    @Test
    void aFastClockInABacklogIsCaughtFurtherDownToo() {
        Project project = project("p", "", "");
        hub.send(0, at(0), event("fast", "k", 180, 1));
        project.run();
        hub.send(0, at(1), event("good", "k", 1, 1));
        assertThat(project.run().rows("gold_quarantine", "reason, decode(body)->>'id'"))
                .containsExactly("future fast");
    }

    @Test
    void anEventEnqueuedBelowTheFrontierIsStillRead() {
        Project project = project("p", "", "");
        hub.send(0, at(10), event("a", "k", 10, 1));
        project.run();
        hub.send(1, at(9), event("b", "k", 9, 1));
        assertThat(project.run().rows("silver", "id")).containsExactly("a", "b");
    }

    @Test
    void aFastClockIsJudgedByItsEnqueueTimeAndMovesNothing() {
        Project project = project("p", DEDUP, "");
        hub.send(0, at(0), event("fast", "k", 5.001, 1));
        hub.send(0, at(0), event("just", "k", 5, 1));
        project.run();
        hub.send(0, at(3), event("next", "k", 2.001, 1));
        assertThat(project.run().rows("silver", "id")).containsExactly("just", "next");
        assertThat(project.rows("silver_quarantine", "reason, source->>'sequenceNumber'"))
                .containsExactly("future 0");
    }

    private static List<String> goldAt(Project project, double minutes) {
        project.clock.set(at(minutes));
        return project.run().rows("gold", "window_start, n");
    }

    @Test
    void silenceClosesTheLastWindowOnceItHasLasted() {
        Project project = project("p", DEDUP, ", idle: 2m");
        hub.send(0, at(1), event("a", "k", 1, 1));
        assertThat(goldAt(project, 7)).isEmpty();
        assertThat(goldAt(project, 8.9)).isEmpty();
        hub.send(1, at(9), event("b", "k", 4, 1));
        assertThat(goldAt(project, 9)).as("an event ends the silence").isEmpty();
        assertThat(goldAt(project, 11)).containsExactly("10:00 2");
        assertThat(project.progress.get(project.progress.size() - 1).watermark())
                .isEqualTo(at(8));

        assertThat(goldAt(project("off", DEDUP, ""), 600)).isEmpty();
    }

    @Test
    void neitherAnOutageNorAStuckTableIsSilence() {
        Project project = project("p", DEDUP, ", idle: 2m");
        hub.send(0, at(1), event("a", "k", 1, 1));
        goldAt(project, 2);
        hub.setDown(true);
        assertThatThrownBy(() -> goldAt(project, 30)).hasMessageContaining("The hub is down");
        hub.setDown(false);
        assertThat(goldAt(project, 31))
                .as("silence starts again after the outage")
                .isEmpty();

        hub.send(0, at(2), event("b", "k", 2, -1));
        project.tables(LAYERS.formatted(
                Project.PARSE, DEDUP + ", expect: {positive: {check: v > 0, onViolation: fail}}", ", idle: 2m"));
        for (int minute : List.of(40, 50)) {
            assertThatThrownBy(() -> goldAt(project, minute)).hasMessageContaining("positive");
        }
        project.tables(LAYERS.formatted(Project.PARSE, DEDUP, ", idle: 2m"));
        assertThat(goldAt(project, 60)).isEmpty();
        assertThat(goldAt(project, 62)).containsExactly("10:00 2");
    }
}
