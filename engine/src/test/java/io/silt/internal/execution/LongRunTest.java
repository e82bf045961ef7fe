package io.silt.internal.execution;

import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.runtime.PipelineRuntime;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** Over 10,000 commits and 70 simulated days. Nothing that a batch costs may grow once the retention periods have passed. */
@Tag("exhaustive")
@Tag("long-run")
@Isolated
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class LongRunTest {
    private static final int BATCHES = 3500;
    private static final int STRETCH = 500;

    private record Stretch(long requests, long millis, long heapMegabytes, int liveFiles, int storedFiles) {}

    @Test
    void costsStayFlat(@TempDir Path folder) {
        MemoryHub hub = new MemoryHub(1);
        AtomicLong requests = new AtomicLong();
        Project project = new Project(folder)
                .with(hub::in)
                .onSimulatedTime(request -> requests.incrementAndGet())
                .tables("""
                bronze: {from: {eventHubs: {name: hub}}}
                silver: {from: bronze, %s, watermark: {column: t, delay: 2h}, dedup: id}
                gold: {from: silver}""".formatted(Project.PARSE));
        project.clock.set(Project.TEN);
        List<Stretch> stretches = new ArrayList<>();
        try (PipelineRuntime pipeline = project.open()) {
            long start = System.nanoTime();
            for (int batch = 1; batch <= BATCHES; batch++) {
                project.clock.set(Project.at(30.0 * batch));
                hub.expireBefore(0, batch - 1);
                pipeline.executor()
                        .ingest(
                                "hub",
                                "0",
                                List.of(hub.send(
                                        0, project.clock.instant(), event("e" + batch, "k", 30.0 * batch, batch))));
                pipeline.executor().runDueAndMaintain(() -> false);
                project.progress.clear();
                if (batch % STRETCH == 0) {
                    stretches.add(measure(project, requests.getAndSet(0), Duration.ofNanos(System.nanoTime() - start)));
                    start = System.nanoTime();
                }
            }
        }
        stretches.forEach(System.out::println);

        assertThat(Stream.of("bronze", "silver", "gold")
                        .mapToLong(table -> project.delta(table).log().update().version())
                        .sum())
                .isGreaterThan(10_000);
        assertThat(project.sql("SELECT count(*), count(DISTINCT id) FROM silver"))
                .containsExactly(BATCHES + " " + BATCHES);
        Stretch settled = stretches.get(3);
        Stretch last = stretches.get(stretches.size() - 1);
        assertThat(stretches).allMatch(stretch -> stretch.liveFiles() < 80);
        assertThat(last.requests()).isLessThan(settled.requests() * 105 / 100);
        assertThat(last.storedFiles()).isLessThan(settled.storedFiles() * 110 / 100);
        assertThat(last.heapMegabytes()).isLessThan(settled.heapMegabytes() + 10);
    }

    private static Stretch measure(Project project, long requests, Duration time) {
        ManagementFactory.getMemoryMXBean().gc();
        return new Stretch(
                requests,
                time.toMillis(),
                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20,
                Stream.of("bronze", "silver")
                        .mapToInt(table ->
                                project.delta(table).log().latest().files().size())
                        .sum(),
                Stream.of("bronze", "silver", "_checkpoints")
                        .mapToInt(each -> project.stored(each).size())
                        .sum());
    }
}
