package io.silt;

import static io.silt.testing.Project.at;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.execution.Environment;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.pipeline.Settings;
import io.silt.testing.Fixtures;
import io.silt.testing.Project;
import io.silt.testkit.FixtureHub;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Resumes from hubs' tables as the first release stored them, without a namespace. A fixture is never written again;
 * each test shows how its own was made.
 */
class StoredHubFormatTest {
    private static final String EVENT_HUB =
            "bronze: {from: {eventHubs: {name: hub, startingPosition: '%s', failOnDataLoss: false}}}".formatted(at(1));

    @TempDir
    Path folder;

    private static Project reading(FixtureHub hub, Project project) {
        Environment connected = Environment.of(new Settings(Map.of("EventHub", hub.connectionString())));
        return project.tables(EVENT_HUB).with(own -> own.withHubs(connected.hubs()));
    }

    private static void append(FixtureHub hub, int partition, int firstMinute, String bodies) {
        for (int i = 0; i < bodies.length(); i++) {
            hub.append(
                    partition, at(firstMinute + i), bodies.substring(i, i + 1).getBytes(UTF_8));
        }
    }

    private static String landed(Project project) {
        return String.join("", project.rows("bronze", "body"));
    }

    private static void liveTwice(FixtureHub hub, Runnable land) {
        append(hub, 0, 0, "-ab");
        append(hub, 1, 1, "c");
        land.run();
        hub.recreate(at(10));
        append(hub, 0, 11, "d");
        append(hub, 1, 11, "ef");
        land.run();
        append(hub, 0, 12, "--g");
        hub.expireBefore(0, 3);
        land.run();
    }

    @Test
    void anEventHubsTableKeepsItsStartItsGenerationsAndItsLosses() {
        Project stored = Fixtures.open("event-hubs", folder, project -> {
            try (FixtureHub hub = new FixtureHub("hub", 3)) {
                liveTwice(hub, reading(hub, project)::run);
            }
        });
        try (FixtureHub hub = new FixtureHub("hub", 3)) {
            liveTwice(hub, () -> {});
            Project resumed = reading(hub, stored);
            assertThat(landed(resumed)).isEqualTo("abcdefg");

            append(hub, 0, 20, "h");
            append(hub, 1, 20, "i");
            append(hub, 2, 0, "-j");
            assertThat(landed(resumed.run())).isEqualTo("abcdefghij");
            assertThat(resumed.using(opened -> opened.monitor().status())
                            .get(0)
                            .toJson()
                            .toString())
                    .contains("partition 0: 1 to 2");
        }
    }

    @Test
    void aTableThatLockedItsHubOutIsMovedBackWithoutRepeats() {
        try (FixtureHub real = new FixtureHub("hub", 2);
                FixtureHub mistaken = new FixtureHub("hub", 2)) {
            append(real, 0, 1, "abc");
            append(real, 1, 1, "d");
            mistaken.recreate(at(10));
            append(mistaken, 0, 11, "x");
            Project resumed = reading(real, Fixtures.open("locked-out", folder, project -> {
                reading(real, project).run();
                reading(mistaken, project).run();
            }));
            append(real, 0, 20, "e");
            assertThatThrownBy(resumed::run).hasMessageContaining("silt move-hub");
            assertThat(landed(resumed)).isEqualTo("abcdx");

            resumed.using(pipeline -> pipeline.admin().moveHub("bronze", false));
            assertThat(landed(resumed.run())).isEqualTo("abcdex");
        }
    }

    @Test
    void aKafkaTableKeepsItsTopicItsOffsetsAndItsEpochs() {
        Log log = new Log();
        Project resumed = log.readBy(Fixtures.open("kafka", folder, project -> {
            log.bodies = "-";
            log.readBy(project).run();
            log.bodies = "-ab";
            project.run();
            log.id = "second";
            log.bodies = "cd";
            project.run();
        }));
        assertThat(landed(resumed)).isEqualTo("abcd");

        log.id = "second";
        log.bodies = "cde";
        log.epochsAsked.clear();
        assertThat(landed(resumed.run())).isEqualTo("abcde");
        assertThat(log.epochsAsked).containsExactly(Log.EPOCH);
    }

    /** A topic of one partition, since a broker cannot be given the ids that a fixture holds. */
    private static final class Log implements LogHub {
        static final long EPOCH = 7;

        final List<Long> epochsAsked = new ArrayList<>();
        String id = "first";
        String bodies = "";

        Project readBy(Project project) {
            return project.tables(
                            "bronze: {from: {kafka: {bootstrapServers: '127.0.0.1:1', topic: t, startingPosition: latest}}}")
                    .with(environment -> environment.withHubs(spec -> Optional.of(this)));
        }

        @Override
        public Topic topic() {
            return new Topic("cluster", id, List.of("0"));
        }

        @Override
        public Scan scan(String partition, Range range, long epoch) {
            epochsAsked.add(epoch);
            return new Slice(
                    LongStream.rangeClosed(range.first(), range.last())
                            .mapToObj(offset -> new Entry(event((int) offset), EPOCH))
                            .toList(),
                    new Place(range.last(), EPOCH));
        }

        private HubEvent event(int offset) {
            byte[] body = bodies.substring(offset, offset + 1).getBytes(UTF_8);
            return new HubEvent(offset, String.valueOf(offset), at(offset), body, null, Map.of(), Map.of());
        }

        @Override
        public OptionalLong firstSince(String partition, Instant time) {
            return OptionalLong.empty();
        }

        @Override
        public long lastWritten(String partition) {
            return bodies.length() - 1L;
        }

        @Override
        public Extent extent(String partition) {
            return new Extent(0, lastWritten(partition), Instant.EPOCH);
        }

        @Override
        public void close() {}
    }
}
