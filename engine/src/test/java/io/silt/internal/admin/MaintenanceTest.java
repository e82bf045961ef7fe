package io.silt.internal.admin;

import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.delta.maintenance.Vacuum;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StorageException;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MaintenanceTest {
    private static final String SOURCE =
            "a: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, " + Project.PARSE + "%s}\n";
    private static final String OFTEN = ", tableProperties: {delta.checkpointInterval: 5}";
    private static final String COPIED = SOURCE.formatted(OFTEN) + "b: {from: a, trigger: availableNow}";

    @TempDir
    Path folder;

    private Project project;
    private int events;

    @BeforeEach
    void create() {
        project = new Project(folder).onSimulatedTime(request -> {});
    }

    private Project deliver(int files) {
        IntStream.range(0, files).forEach(i -> project.file(event("e" + events, "k" + events % 2, events, events++)));
        return project;
    }

    /** Runs what a timer would, which leaves the table b behind. */
    private void tickAfter(int days) {
        project.clock.advance(Duration.ofDays(days));
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().runDueAndMaintain(() -> false);
        }
    }

    /** The data files that a vacuum of the table a removes. */
    private static List<Location> vacuum(PipelineRuntime pipeline, Duration retain) {
        List<Vacuum.Garbage> removed = new ArrayList<>();
        pipeline.admin().maintenance().vacuum("a", new Vacuum.Options(retain, false, removed::add), () -> false);
        return removed.stream()
                .filter(file -> !file.ofLog())
                .map(Vacuum.Garbage::file)
                .toList();
    }

    private List<String> dataFiles(String table) {
        return project.stored(table).stream()
                .filter(name -> name.endsWith("snappy.parquet"))
                .toList();
    }

    @Test
    void compactionKeepsTheOrderAndStreamsDoNotSeeIt() {
        project.tables(COPIED);
        deliver(20).run();
        assertThat(project.delta("a").log().latest().files()).hasSize(1);
        assertThat(project.sql("SELECT v FROM a"))
                .isEqualTo(IntStream.range(0, 20).mapToObj(String::valueOf).toList());
        assertThat(deliver(1).run().rows("b", "id")).hasSize(21).doesNotHaveDuplicates();
    }

    @Test
    void maintenanceCanBeTurnedOff() {
        project.tables(SOURCE.formatted(", tableProperties: {silt.autoCompact: false}"));
        assertThat(deliver(17).run().delta("a").log().latest().files()).hasSize(17);
    }

    @Test
    void whatALaggingTableNeedsStaysUntilItHasReadIt() {
        project.tables(COPIED);
        deliver(1).run();
        deliver(20);
        tickAfter(0);
        tickAfter(40);
        assertThat(dataFiles("a")).hasSize(21);

        assertThat(project.run().rows("b", "id")).hasSize(21).doesNotHaveDuplicates();
        tickAfter(2);
        assertThat(dataFiles("a")).hasSize(1);
        assertThat(project.stored("a/_delta_log")).first().isEqualTo("00000000000000000020.checkpoint.parquet");
        assertThat(deliver(1).run().rows("b", "id")).hasSize(22);
    }

    @Test
    void aTableThatHasReadPartOfASnapshotKeepsTheRest() {
        deliver(4)
                .tables(SOURCE.formatted(", tableProperties: {delta.checkpointInterval: 1}"))
                .run();
        project.tables(SOURCE.formatted("") + "b: {from: a, trigger: availableNow}")
                .with(environment -> environment.withLimits(new BatchLimits(1, 1 << 20, 1)));
        project.using(pipeline -> pipeline.executor().runAvailableNow(() -> project.progress.size() > 4));
        assertThat(project.rows("b", "id")).hasSizeBetween(1, 3);
        project.using(pipeline -> pipeline.admin().maintenance().optimize("a", () -> false));

        tickAfter(40);

        assertThat(project.run().rows("b", "id")).containsExactly("e0", "e1", "e2", "e3");
        tickAfter(2);
        assertThat(dataFiles("a")).hasSize(1);
    }

    @Test
    void anUnpublishedBatchOutlastsAVacuumAndOrphansDoNot() {
        project.tables(SOURCE.formatted(", dedup: id"));
        deliver(1).run();
        deliver(1);
        for (String failing : List.of("records", "_delta_log")) {
            try (PipelineRuntime pipeline =
                    project.open(WatchedStorage.watch(project.environment(), (operation, key, call) -> {
                        if (operation.equals("createExclusive") && key.contains(failing)) {
                            throw new StorageException("injected", null);
                        }
                        call.run();
                    }))) {
                assertThatThrownBy(() -> pipeline.executor().runAvailableNow(() -> false))
                        .hasMessageContaining("injected");
            }
        }
        Path foreign = project.write("lake/a/notes/part-1.parquet", new byte[1]);
        assertThat(foreign.toFile().setLastModified(0)).isTrue();
        try (PipelineRuntime pipeline = project.open()) {
            assertThat(vacuum(pipeline, Duration.ZERO)).isEmpty();
            project.clock.advance(Duration.ofDays(8));
            assertThat(vacuum(pipeline, null))
                    .extracting(file -> file.name().replaceAll("-[0-9a-f]{8}-.*", ""))
                    .containsExactlyInAnyOrder("part", "dedup", "source-files");
        }
        assertThat(project.run().rows("a", "id")).containsExactly("e0", "e1");
        assertThat(foreign).exists();
    }

    @Test
    void aRefreshUnderWayOutlastsAVacuum() {
        project.tables(SOURCE.formatted(", partitionBy: k"));
        deliver(4).run().tables(SOURCE.formatted(""));
        assertThatThrownBy(project::run).hasMessageContaining("is partitioned by [k], and partitionBy is now []");
        try (PipelineRuntime pipeline = project.open()) {
            assertThat(pipeline.admin().refresh("a", () -> project.progress.size() >= 7))
                    .isFalse();
            project.clock.advance(Duration.ofDays(8));
            assertThat(vacuum(pipeline, null)).isEmpty();
        }
        assertThat(project.run().rows("a", "id, k")).containsExactly("e0 k0", "e1 k1", "e2 k0", "e3 k1");
        tickAfter(8);
        assertThat(dataFiles("a")).hasSize(4).noneMatch(name -> name.startsWith("k="));
    }

    @Test
    void nestedFieldsAreAddedAndOtherTypesRefused() {
        String shaped = SOURCE.formatted(", sql: \"SELECT id, [{%s}] AS items FROM input\"");
        project.tables(shaped.formatted("v: v"));
        deliver(1).run().tables(shaped.formatted("k: k, v: v"));
        try (PipelineRuntime pipeline = deliver(1).run().open()) {
            assertThat(pipeline.admin()
                            .maintenance()
                            .optimize("a", () -> false)
                            .get("a")
                            .removed())
                    .isEqualTo(2);
        }
        assertThat(project.rows("a", "items[1].v, items[1].k")).containsExactly("0 null", "1 k1");
        assertThatThrownBy(project.tables(shaped.formatted("v: k"))::run)
                .hasMessageContaining("is stored as array<struct<v:long,k:string>>");
    }
}
