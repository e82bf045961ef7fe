package io.silt.internal.ingest;

import static io.silt.testing.Project.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.SiltException;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.storage.StorageException;
import io.silt.internal.util.Threads;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HubIngestorTest {
    @TempDir
    Path folder;

    private final MemoryHub hub = new MemoryHub(2);

    private Project project(String options) {
        return new Project(folder)
                .tables("bronze: {from: {eventHubs: {name: hub, " + options + "}}}")
                .with(hub::in);
    }

    private List<HubEvent> send(int partition, int firstMinute, String bodies) {
        return IntStream.range(0, bodies.length())
                .mapToObj(i -> hub.send(partition, at(firstMinute + i), bodies.substring(i, i + 1)))
                .toList();
    }

    private static void deliver(Project project, int partition, List<HubEvent> events) {
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().ingest("hub", String.valueOf(partition), events);
        }
    }

    private static String landed(Project project) {
        return String.join("", project.rows("bronze", "body"));
    }

    @Test
    void withoutAConnectionAGapFailsTheDelivery() {
        Project project = project("").with(environment -> environment.withHubs(spec -> Optional.empty()));
        List<HubEvent> events = send(0, 0, "abcde");
        assertThatThrownBy(() -> deliver(project, 0, events.subList(1, 2)))
                .hasMessageContaining("Events 0 to 0 of partition 0 were not delivered. Set EventHub to");
        assertThatThrownBy(() -> deliver(project, 0, List.of(events.get(0), events.get(1), events.get(4))))
                .hasMessageContaining("Events 2 to 3");
        assertThat(landed(project)).isEqualTo("ab");
        deliver(project, 0, events);
        assertThat(landed(project)).isEqualTo("abcde");
    }

    @Test
    void skippedBatchesAreFetchedInBoundedPieces() {
        Project project = project("maxEventsPerTrigger: 2");
        List<HubEvent> events = send(0, 0, "abcdefghij");
        deliver(project, 0, events.subList(3, 4));
        deliver(project, 0, events.subList(8, 9));
        assertThat(landed(project)).isEqualTo("abcdefghi");
        assertThat(project.delta("bronze").log().latest().files())
                .allMatch(file -> file.rows().orElseThrow() <= 2);
        assertThat(landed(project.run())).isEqualTo("abcdefghij");
    }

    @Test
    void holesInTheHubAreNoLoss() {
        Project project = project("");
        send(0, 0, "abcdef");
        IntStream.of(1, 3, 4).forEach(sequence -> hub.punchHole(0, sequence));
        deliver(project, 0, hub.events(0));
        assertThat(landed(project.run())).isEqualTo("acf");
    }

    @Test
    void aHoleInsideADeliveryNeedsNoRepairUnlessRetentionMayHaveMadeIt() {
        Project project = project("");
        List<HubEvent> events = send(0, 0, "abcdefgh");
        deliver(project, 0, events.subList(0, 1));
        long version = project.delta("bronze").log().update().version();
        IntStream.of(2, 3).forEach(sequence -> hub.punchHole(0, sequence));

        deliver(project, 0, List.of(events.get(1), events.get(4)));
        assertThat(project.delta("bronze").log().update().version()).isEqualTo(version + 1);

        hub.expireBefore(0, 7);
        assertThatThrownBy(() -> deliver(project, 0, List.of(events.get(5), events.get(7))))
                .hasMessageContaining("Events 6 to 6 of partition 0 are no longer in");
        assertThat(landed(project)).isEqualTo("abef");
    }

    @Test
    void deliveriesOfSeveralPartitionsShareACommitAndOneThatNeedsRepairStillLands() {
        Project project = project("").run();
        long version = project.delta("bronze").log().update().version();
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().runAvailableNow(() -> false);
            pipeline.executor()
                    .ingest(
                            "hub",
                            List.of(
                                    new Delivery(null, "0", send(0, 0, "ab")),
                                    new Delivery(null, "1", send(1, 0, "v"))));
            assertThat(project.delta("bronze").log().update().version()).isEqualTo(version + 1);

            Delivery twice = new Delivery(null, "0", send(0, 2, "c"));
            pipeline.executor()
                    .ingest(
                            "hub",
                            List.of(
                                    twice,
                                    new Delivery(null, "1", send(1, 1, "wx").subList(1, 2)),
                                    twice));
        }
        assertThat(landed(project)).isEqualTo("abcvwx");
    }

    @Test
    void eventsThatRetentionTookStopOnlyTheirPartitionUnlessTheLossIsAccepted() {
        Project project = project("");
        List<HubEvent> events = send(0, 0, "abcdef");
        deliver(project, 0, events.subList(0, 1));
        send(1, 0, "wxyz");
        hub.expireBefore(0, 3);
        hub.expireBefore(1, 1);
        assertThatThrownBy(() -> deliver(project, 0, events.subList(5, 6)))
                .hasMessageContaining("Events 1 to 2 of partition 0 are no longer in")
                .hasMessageContaining("failOnDataLoss");
        assertThatThrownBy(project::run).hasMessageContaining("Events 1 to 2 of partition 0");
        assertThat(landed(project)).isEqualTo("axyz");

        assertThat(landed(project("failOnDataLoss: false").run())).isEqualTo("adefxyz");
        assertThat(new HubOffsets(project.delta("bronze").log().update()).losses())
                .containsExactly("partition 0: 1 to 2");
    }

    @ParameterizedTest
    @CsvSource({"true, 0", "true, 2", "true, 4", "false, 0", "false, 2", "false, 4"})
    void theEventsOfARecreatedHubAreNeverTakenForRepeats(boolean identifiedBefore, int firstDelivered) {
        Project project = project("");
        List<HubEvent> old = send(0, 0, "ab");
        hub.setDown(!identifiedBefore);
        deliver(project, 0, old);
        hub.setDown(false);
        hub.recreate(at(10));
        List<HubEvent> fresh = send(0, 11, "vwxyz");
        deliver(project, 0, fresh.subList(firstDelivered, 5));
        project.run();
        deliver(project, 0, old);
        deliver(project, 0, fresh);
        assertThat(landed(project)).isEqualTo("abvwxyz");
    }

    @Test
    void aLateDeliveryFromTheOldHubLandsWithoutMovingTheNewOffsets() {
        Project project = project("");
        List<HubEvent> old = send(0, 0, "abc");
        deliver(project, 0, old.subList(0, 1));
        hub.recreate(at(10));
        send(0, 11, "x");
        project.run();
        deliver(project, 0, old);
        send(0, 12, "yz");
        assertThat(landed(project.run())).isEqualTo("abcxyz");
    }

    @ParameterizedTest
    @CsvSource({"earliest, abcdwx", "latest, dwx", "2026-03-01T10:01:00Z, bcdwx"})
    void aDeliveryKeepsToTheStartingPosition(String position, String expected) {
        Project project = project("startingPosition: " + position);
        send(0, 0, "abc");
        project.clock.set(at(2.5));
        project.run();
        hub.addPartition();
        send(2, 3, "wx");
        send(0, 4, "d");
        assertThat(landed(project.run())).isEqualTo(expected);
        deliver(project, 0, hub.events(0));
        assertThat(landed(project)).isEqualTo(expected);
    }

    @Test
    void anotherHubCannotLandInTheSameTable() {
        Project project = project("").run().tables("bronze: {from: {eventHubs: {name: other}}}");
        assertThatThrownBy(project::run).hasMessageContaining("holds the event hub 'hub'");
        assertThatThrownBy(() -> project.refresh("bronze")).hasMessageContaining("never rebuilt");
    }

    @Test
    void addingStepsToALandingTableCannotReplaceItsEvents() {
        send(0, 0, "ab");
        Project project =
                project("").run().tables("bronze: {from: {eventHubs: {name: hub}}, expect: {some: body IS NOT NULL}}");
        hub.expireBefore(0, 2);
        assertThatThrownBy(project::run).hasMessageContaining("never replaced").hasMessageNotContaining("silt refresh");
        assertThatThrownBy(() -> project.refresh("bronze")).hasMessageContaining("never replaced");
        assertThat(landed(project)).isEqualTo("ab");
    }

    @Test
    void concurrentDeliveriesShareACommit() {
        MemoryHub wide = new MemoryHub(8);
        Project project = project("")
                .with(environment ->
                        WatchedStorage.watch(environment.withHubs(spec -> Optional.empty()), (operation, key, call) -> {
                            Threads.sleep(Duration.ofMillis(operation.equals("upload") ? 300 : 0));
                            call.run();
                        }));
        ExecutorService threads = Executors.newFixedThreadPool(8);
        try (PipelineRuntime pipeline = project.open()) {
            IntStream.range(0, 8)
                    .mapToObj(p -> CompletableFuture.supplyAsync(
                            () -> pipeline.executor().ingest("hub", "" + p, List.of(wide.send(p, at(0), "" + p))),
                            threads))
                    .toList()
                    .forEach(delivery -> assertThat(delivery.join()).isTrue());
        } finally {
            threads.shutdown();
        }
        assertThat(landed(project)).isEqualTo("01234567");
        assertThat(project.delta("bronze").log().update().version()).isLessThan(5);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeliveryThatFailsAtAnyCallIsRetriedWithoutLossOrRepeat(boolean takesEffect) {
        List<HubEvent> events = send(0, 0, "abcde");
        AtomicInteger untilFault = new AtomicInteger(-1);
        for (int fault = 0; untilFault.get() < 0; fault++) {
            untilFault.set(fault);
            Project project = new Project(folder.resolve("run" + fault))
                    .tables("bronze: {from: {eventHubs: {name: hub}}}")
                    .with(environment -> WatchedStorage.watch(hub.in(environment), (operation, key, call) -> {
                        boolean fails = untilFault.getAndDecrement() == 0;
                        if (!fails || takesEffect) {
                            call.run();
                        }
                        if (fails) {
                            throw new StorageException("injected", null);
                        }
                    }));
            for (List<HubEvent> batch : List.of(events.subList(0, 2), events.subList(3, 5))) {
                try {
                    deliver(project, 0, batch);
                } catch (SiltException e) {
                    assertThat(e).hasMessageContaining("injected");
                    deliver(project, 0, batch);
                }
            }
            assertThat(landed(project)).as("fault at call %s", fault).isEqualTo("abcde");
        }
    }
}
