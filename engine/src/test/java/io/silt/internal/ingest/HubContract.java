package io.silt.internal.ingest;

import static io.silt.testing.Project.at;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.silt.SiltException;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.pipeline.TableOptions;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.sql.Database;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What every {@link Hub} does, and what a table that reads one may rely on. Each test gets two empty partitions. */
public abstract class HubContract {
    private static final long ANY_SIZE = Long.MAX_VALUE;

    @TempDir
    protected Path folder;

    /** The hub as a pipeline names it, with the default starting position. */
    protected abstract SourceSpec.FromHub spec();

    /** The same in YAML, as the value of {@code from}, with some more keys. */
    protected abstract String source(String options);

    /** A new connection, which the caller closes. */
    protected abstract Hub connect();

    /** Adds events, of which the first has the given time and each further one is a minute later. */
    protected abstract void append(int partition, int firstMinute, List<String> bodies);

    protected abstract void expireBefore(int partition, long sequence);

    protected abstract void addThirdPartition();

    /** Deletes the hub and creates it again, with two empty partitions. */
    protected abstract void recreate(Instant time);

    /** Removes an event as compaction does, where {@link #canPunchHoles} says so. */
    protected void punchHole(int partition, long sequence) {
        throw new UnsupportedOperationException();
    }

    protected boolean canPunchHoles() {
        return true;
    }

    /** Whether the hub dates events itself, so that a read can start at a time. */
    protected boolean keepsTimes() {
        return true;
    }

    /** Whether a read leaves out the event that would take it over its size, rather than ending with it. */
    protected boolean staysWithinMaxBytes() {
        return true;
    }

    protected boolean refusesCallsOnceClosed() {
        return true;
    }

    protected Project project(String options) {
        return new Project(folder)
                .tables("bronze: {from: " + source(options) + "}")
                .with(environment -> environment.withHubs(spec -> Optional.of(connect())));
    }

    /** Adds an event for each letter. */
    protected void append(int partition, int firstMinute, String bodies) {
        append(partition, firstMinute, List.of(bodies.split("", -1)).subList(0, bodies.length()));
    }

    /** Pulls, and gives the table's bodies in the order of the alphabet. */
    protected static String landed(Project project) {
        return String.join("", project.run().rows("bronze", "body"));
    }

    private static List<Long> numbers(List<HubEvent> events) {
        return events.stream().map(HubEvent::sequenceNumber).toList();
    }

    @Test
    void theExtentFollowsAppendsAndRetention() {
        try (Hub hub = connect()) {
            assertThat(hub.describe().partitions()).containsExactly("0", "1");
            append(0, 0, "abc");
            assertThat(hub.extent("0")).isEqualTo(new Hub.Extent(0, 2, keepsTimes() ? at(2) : Instant.EPOCH));
            assertThat(hub.extent("1")).isEqualTo(new Hub.Extent(0, -1, Instant.EPOCH));
            expireBefore(0, 1);
            assertThat(hub.extent("0"))
                    .extracting(Hub.Extent::first, Hub.Extent::last)
                    .containsExactly(1L, 2L);
            expireBefore(0, 3);
            assertThat(hub.extent("0"))
                    .extracting(Hub.Extent::first, Hub.Extent::last)
                    .containsExactly(3L, 2L);
        }
    }

    @Test
    void anEventComesBackWithItsNumberTimeAndBody() {
        append(1, 0, "aèc");
        try (Hub hub = connect()) {
            assertThat(hub.read("1", new Hub.Range(1, null, 1, 9, ANY_SIZE)))
                    .singleElement()
                    .extracting(HubEvent::sequenceNumber, HubEvent::enqueuedTime, HubEvent::body)
                    .containsExactly(1L, at(1), "è".getBytes(UTF_8));
        }
    }

    @Test
    void aReadIsUnbrokenAndEndsAtTheFirstLimit() {
        append(0, 0, Collections.nCopies(10_000, "x".repeat(1000)));
        try (Hub hub = connect()) {
            assertThat(numbers(hub.read("0", new Hub.Range(5, null, 9000, 20_000, ANY_SIZE))))
                    .isEqualTo(LongStream.rangeClosed(5, 9000).boxed().toList());
            assertThat(hub.read("0", new Hub.Range(5, null, 9000, 7, ANY_SIZE))).hasSize(7);
            assertThat(hub.read("0", new Hub.Range(5, null, 9000, 7, 3500))).hasSize(staysWithinMaxBytes() ? 3 : 4);
            assertThat(hub.read("0", new Hub.Range(5, null, 9000, 7, 1))).hasSize(1);
        }
    }

    @Test
    void aReadFromATimeStartsAtItsMillisecond() {
        assumeTrue(keepsTimes());
        append(0, 0, "abcd");
        try (Hub hub = connect()) {
            assertThat(numbers(hub.read("0", new Hub.Range(0, at(2).plusNanos(1000), 3, 9, ANY_SIZE))))
                    .containsExactly(2L, 3L);
        }
    }

    @Test
    void aReadThatEndsInAHoleEndsWithTheEventAfterIt() {
        assumeTrue(canPunchHoles());
        append(0, 0, "abcde");
        punchHole(0, 2);
        try (Hub hub = connect()) {
            assertThat(numbers(hub.read("0", new Hub.Range(0, null, 2, 9, ANY_SIZE))))
                    .containsExactly(0L, 1L, 3L);
        }
    }

    @Test
    void aClosedHubSaysSo() {
        assumeTrue(refusesCallsOnceClosed());
        Hub hub = connect();
        hub.close();
        assertThatThrownBy(hub::describe).isInstanceOf(SiltException.class).hasMessageContaining("is closed");
    }

    @ParameterizedTest
    @CsvSource({"earliest, abcdwx", "latest, dwx", "2026-03-01T10:01:00Z, bcdwx"})
    void theStartingPositionHoldsOnceAndLaterPartitionsAreReadWhole(String position, String expected) {
        Project project = project("startingPosition: " + position);
        append(0, 0, "abc");
        project.clock.set(at(2.5));
        project.run();
        addThirdPartition();
        append(2, 3, "wx");
        append(0, 4, "d");
        assertThat(landed(project)).isEqualTo(expected);
    }

    @Test
    void aStartInTimeIncludesItsOwnMillisecond() {
        append(0, 0, "abcd");
        assertThat(landed(project("startingPosition: '" + at(2) + "'"))).isEqualTo("cd");
    }

    @Test
    void retentionStopsOnlyItsPartitionUnlessTheLossIsAccepted() {
        append(0, 0, "ab");
        expireBefore(0, 1);
        assertThat(landed(project(""))).isEqualTo("b");
        append(0, 2, "cd");
        append(1, 2, "x");
        expireBefore(0, 4);
        assertThatThrownBy(project("")::run)
                .hasMessageContainingAll(
                        "bronze: Events 2 to 3 of partition 0 are no longer in " + spec().title(), "failOnDataLoss");
        assertThat(project("").rows("bronze", "body")).containsExactly("b", "x");

        append(0, 4, "e");
        Project accepting = project("failOnDataLoss: false").run();
        assertThat(accepting.rows("bronze", "\"partition\", sequenceNumber, body"))
                .containsExactly("0 1 b", "0 4 e", "1 0 x");
        assertThat(accepting.using(opened -> opened.monitor().status()).get(0).losses())
                .containsExactly("partition 0: 2 to 3");
    }

    @Test
    void aHoleIsNoLoss() {
        assumeTrue(canPunchHoles());
        append(0, 0, "a");
        assertThat(landed(project(""))).isEqualTo("a");
        append(0, 1, "bcde");
        punchHole(0, 1);
        punchHole(0, 3);
        assertThat(landed(project(""))).isEqualTo("ace");
    }

    @Test
    void aHubCreatedAnewIsReadFromItsBeginning() {
        append(0, 0, "abc");
        assertThat(landed(project(""))).isEqualTo("abc");
        recreate(at(10));
        append(0, 11, "de");
        assertThat(landed(project(""))).isEqualTo("abcde");
    }

    @Test
    void askingCommitsNothingAndAPullMakesAQuietHubDrained() {
        Project project = project("");
        DeltaTable table = project.delta("bronze");
        try (Database database = new Database(null);
                HubIngestor ingestor =
                        new HubIngestor(spec(), table, TableOptions.NONE, connect(), null, database, project.clock)) {
            Supplier<Boolean> isDrained = () -> {
                long version = table.log().update().version();
                boolean drained = ingestor.isDrained();
                ingestor.oldestUnread();
                ingestor.exists();
                ingestor.losses();
                assertThat(table.log().update().version()).isEqualTo(version);
                return drained;
            };
            List<Runnable> changes =
                    List.of(() -> {}, () -> append(0, 0, "a"), this::addThirdPartition, () -> recreate(at(10)));
            for (Runnable change : changes) {
                change.run();
                assertThat(isDrained.get()).isFalse();
                project.run();
                assertThat(isDrained.get()).isTrue();
            }
        }
    }
}
