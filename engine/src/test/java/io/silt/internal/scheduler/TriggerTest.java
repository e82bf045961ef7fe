package io.silt.internal.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.storage.Lease;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TriggerTest {
    private static final String RAW = "raw: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}}\n";

    @TempDir
    Path folder;

    private static String tickAt(Project project, double minutes, String table) {
        project.clock.set(Project.at(minutes));
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().runDueAndMaintain(() -> false);
        }
        return String.join("", project.rows(table, "body"));
    }

    @Test
    void anIntervalFiresAtItsMultiplesAlsoAcrossRestarts() {
        Project project = new Project(folder)
                .tables(RAW + "slow: {from: raw, trigger: 5 minutes}\nmanual: {from: raw, trigger: availableNow}");
        assertThat(tickAt(project.file("a"), 1, "slow")).isEqualTo("a");
        assertThat(tickAt(project.file("b").file("c"), 4.9, "slow")).isEqualTo("a");
        assertThat(project.rows("raw", "body")).hasSize(3);
        assertThat(tickAt(project, 5, "slow")).isEqualTo("abc");
        assertThat(project.rows("manual", "body")).isEmpty();
        assertThat(project.file("d").run().rows("slow", "body")).hasSize(4);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"cron: '30 10 * * *'", "cron: '0 30 10 * * *'", "cron: '30 11 * * *', timeZone: Europe/Rome"})
    void aCronTableDrainsAtItsTimeAndOnlyThen(String schedule) {
        Project project = new Project(folder)
                .tables("raw: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, trigger: {" + schedule + "}}");
        int day = 24 * 60;
        assertThat(tickAt(project.file("a").file("b"), 0, "raw")).isEmpty();
        assertThat(tickAt(project, 29, "raw")).isEmpty();
        assertThat(tickAt(project, 30, "raw")).isEqualTo("ab");
        assertThat(tickAt(project, day + 30, "raw")).isEqualTo("ab");
        assertThat(tickAt(project.file("c"), day + 31, "raw"))
                .as("the empty run counted")
                .isEqualTo("ab");
        assertThat(tickAt(project, 3 * day, "raw"))
                .as("a missed run is made up for")
                .isEqualTo("abc");
    }

    @Test
    void statusTellsHowLongInputHasWaitedAndWritesNothing() {
        MemoryHub hub = new MemoryHub(2);
        Project project = new Project(folder)
                .with(hub::in)
                .tables(RAW + "bronze: {from: {eventHubs: {name: hub}}}\ncopy: {from: raw}")
                .file("a");
        hub.send(1, Project.at(2), "b");
        project.clock.set(Project.at(5));
        try (PipelineRuntime pipeline = project.open()) {
            assertThat(pipeline.monitor().status())
                    .extracting(table -> table.name() + " " + table.lag())
                    .containsExactly("raw PT5M", "bronze PT3M", "copy PT0S");
            assertThat(folder.resolve("lake")).doesNotExist();
            pipeline.executor().runDueAndMaintain(() -> false);
            assertThat(pipeline.monitor().status())
                    .extracting(table -> table.rows() + " " + table.lag())
                    .containsOnly("1 PT0S");
            assertThat(project.progress)
                    .extracting(batch -> batch.toJson().path("lagSeconds").asLong())
                    .startsWith(300L, 180L);

            project.file("c");
            pipeline.executor().catchUpTable("raw", () -> false);
            project.clock.set(Instant.now().plusSeconds(600));
            hub.setDown(true);
            assertThat(pipeline.monitor().status().get(1).error()).isEqualTo("The hub is down.");
            assertThat(pipeline.monitor().status().get(2).lag().toMinutes()).isEqualTo(10);
        }
    }

    @Test
    void aCapOnAnIntervalLimitsTheRate() {
        Project project = new Project(folder)
                .tables("raw: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, trigger: 1m}")
                .file("a")
                .file("b")
                .file("c");
        assertThat(tickAt(project, 0, "raw")).isEqualTo("a");
        assertThat(tickAt(project, 1, "raw")).isEqualTo("ab");
    }

    @Test
    void aScheduledRunThatRanOutOfTimeGoesOnAtTheNextTick() {
        Project project = new Project(folder)
                .tables("raw: {from: {files: {path: inbox}}, trigger: 1 day}")
                .file("a")
                .file("b")
                .file("c")
                .with(environment -> environment.withLimits(new BatchLimits(1, 1 << 30, 1000)));
        project.clock.set(Project.at(0));
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().runDueAndMaintain(() -> !project.progress.isEmpty());
        }
        assertThat(project.rows("raw", "body")).containsExactly("a");
        assertThat(tickAt(project, 1, "raw")).isEqualTo("abc");
        assertThat(tickAt(project.file("d"), 2, "raw")).isEqualTo("abc");
    }

    @Test
    @Timeout(60)
    void availableNowEndsWhereTheInputDidAtItsStart() {
        Project project = new Project(folder)
                .file("a")
                .file("b")
                .tables(
                        "raw: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, trigger: availableNow}\ncopy: {from: raw, trigger: availableNow}");
        try (PipelineRuntime pipeline =
                project.open(project.environment().withListener(batch -> project.file("more")))) {
            pipeline.executor().run(() -> false);
        }
        assertThat(project.rows("copy", "body")).containsExactly("a", "b");
    }

    @Test
    void aTableThatAnotherProcessIsRunningIsLeftToIt() {
        Project project = new Project(folder).tables(RAW + "copy: {from: raw}").file("a");
        try (Lease held = project.environment()
                .storage()
                .resolve("lake/_checkpoints/copy/lease", folder)
                .tryLease()
                .orElseThrow()) {
            assertThat(tickAt(project, 0, "copy")).isEmpty();
        }
        assertThat(tickAt(project, 0, "copy")).isEqualTo("a");
    }

    @Test
    void aFailingTableDoesNotHoldUpTheOthers() {
        Project project = new Project(folder)
                .tables(
                        RAW
                                + "bad: {from: raw, sql: 'SELECT decode(body)::INTEGER AS n FROM input', onError: fail}\ngood: {from: raw}")
                .file("a")
                .file("b");
        assertThatThrownBy(project::run).hasMessageStartingWith("bad: ");
        assertThat(project.rows("good", "body")).containsExactly("a", "b");
    }
}
