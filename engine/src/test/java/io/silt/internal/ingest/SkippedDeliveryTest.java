package io.silt.internal.ingest;

import static io.silt.testing.Project.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.storage.StorageException;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The host gives a batch up after a few tries, and may call either function first. */
class SkippedDeliveryTest {
    @TempDir
    Path folder;

    private final MemoryHub hub = new MemoryHub(2);

    private Project project(String options) {
        return new Project(folder)
                .tables("bronze: {from: {eventHubs: {name: hub, " + options + "}}}")
                .with(hub::in);
    }

    private static void deliver(Project project, HubEvent... events) {
        project.using(pipeline -> pipeline.executor().ingest("hub", "0", List.of(events)));
    }

    private static void pause(Project project, boolean paused) {
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.admin().setPaused("bronze", paused);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void latestIsTheSameWhicheverFunctionComesFirst(boolean tickFirst) {
        Project project = project("startingPosition: latest");
        HubEvent old = hub.send(0, at(0), "old");
        hub.send(1, at(1), "old");
        project.clock.set(at(5));
        if (tickFirst) {
            project.run();
        }
        deliver(project, old);
        deliver(project, hub.send(0, at(6), "new"));
        assertThat(project.run().rows("bronze", "body")).containsExactly("new");
    }

    @Test
    void latestWithoutAConnectionDoesNotPassOverASkippedFirstBatch() {
        Project project =
                project("startingPosition: latest").with(environment -> environment.withHubs(spec -> Optional.empty()));
        project.clock.set(at(0));
        project.using(pipeline -> pipeline.executor().ingest("hub", "1", List.of(hub.send(1, at(0), "a"))));
        hub.send(0, at(1), "b");
        assertThatThrownBy(() -> deliver(project, hub.send(0, at(2), "c"))).hasMessageContaining("not delivered");
        assertThat(project.with(hub::in).run().rows("bronze", "body")).containsExactly("a", "b", "c");
    }

    @Test
    void aPausedTableKeepsNothingFromAnotherAndCatchesUp() {
        Project project = project("").tables("""
                bronze: {from: {eventHubs: {name: hub}}}
                other: {from: {eventHubs: {name: hub}}}""");
        pause(project, true);
        assertThatThrownBy(() -> deliver(project, hub.send(0, at(0), "a")))
                .hasMessageContaining("bronze: It is paused");
        assertThat(project.rows("other", "body")).containsExactly("a");
        pause(project, false);
        deliver(project, hub.send(0, at(1), "b"));
        assertThat(project.rows("bronze", "body")).containsExactly("a", "b");
    }

    @Test
    void aPartitionsFirstEventsDoNotExpireUnnoticed() {
        Project project = project("").run();
        hub.send(0, at(0), "a");
        hub.send(0, at(1), "b");
        hub.expireBefore(0, 1);
        assertThatThrownBy(project::run).hasMessageContaining("Events 0 to 0 of partition 0 are no longer in");
    }

    @Test
    void theGapOfALongOutageIsFilledWithinTheHostsTimeLimit() {
        Project project = project("maxEventsPerTrigger: 1");
        AtomicBoolean down = new AtomicBoolean(true);
        project.with(environment -> WatchedStorage.watch(environment, (operation, key, call) -> {
            if (down.get()) {
                throw new StorageException("down", null);
            }
            if (operation.equals("upload")) {
                project.clock.set(project.clock.instant().plus(Duration.ofMinutes(2)));
            }
            call.run();
        }));
        for (String body : List.of("a", "b", "c", "d")) {
            assertThatThrownBy(() -> deliver(project, hub.send(0, at(0), body))).hasMessageContaining("down");
        }
        down.set(false);
        HubEvent next = hub.send(0, at(1), "e");
        assertThatThrownBy(() -> deliver(project, next)).hasMessageContaining("still being fetched");
        deliver(project, next);
        assertThat(project.rows("bronze", "body")).containsExactly("a", "b", "c", "d", "e");
    }
}
