package io.silt.internal.ingest.kafka;

import static io.silt.testing.Project.at;
import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.execution.Environment;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.source.KafkaConnection;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.source.StartingPosition;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.status.TableStatus;
import io.silt.stream.Silt;
import io.silt.stream.StreamingQuery;
import io.silt.testing.Project;
import io.silt.testkit.KafkaBroker;
import io.silt.testkit.KafkaTopic;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.ResourceLock;

@ResourceLock("kafka")
class KafkaSourceTest {
    private static final String WINDOWS = """
            gold:
              from: raw
              %s
              watermark: {column: t, delay: 1 minute}
              window: {size: 10 minutes}
              aggregate: {n: count(*)}
            """.formatted(Project.PARSE);

    @TempDir
    Path folder;

    private final KafkaTopic topic = new KafkaTopic();
    private Project project;

    @BeforeEach
    void open() {
        project = new Project(folder);
        define("", "");
    }

    @AfterEach
    void close() {
        topic.close();
    }

    private Project define(String keys, String moreTables) {
        return project.tables("raw: {from: {kafka: {bootstrapServers: '%s', topic: %s, %s}}}\n%s"
                .formatted(topic.broker.servers(), topic.name, keys, moreTables));
    }

    private List<ProducerRecord<byte[], byte[]>> records(int partition, String... values) {
        return Stream.of(values)
                .map(value -> topic.record(partition, at(0), value))
                .toList();
    }

    private ProducerRecord<byte[], byte[]> reading(int partition, double minutes) {
        return topic.record(partition, at(minutes), event("id", "k", minutes, 1));
    }

    private List<String> landed() {
        return project.rows("raw", "\"partition\", sequenceNumber, body");
    }

    private TableStatus status() {
        try (PipelineRuntime pipeline = project.open()) {
            return pipeline.monitor().status().get(0);
        }
    }

    private Producer<byte[], byte[]> transactional() {
        Producer<byte[], byte[]> producer = topic.producer(Map.of("transactional.id", topic.name));
        producer.initTransactions();
        return producer;
    }

    private void transact(
            Producer<byte[], byte[]> producer, List<ProducerRecord<byte[], byte[]>> records, Runnable ending) {
        long end = topic.end(0) + records.size() + 1;
        producer.beginTransaction();
        KafkaTopic.send(producer, records);
        ending.run();
        awaitStable(end);
    }

    // The broker writes a transaction's marker after it has answered the producer.
    private void awaitStable(long end) {
        try (KafkaHub hub = hub()) {
            KafkaTopic.awaitThat(() -> hub.extent("0").last() == end - 1);
        }
    }

    private KafkaHub hub() {
        return new KafkaHub(new SourceSpec.FromKafka(
                topic.name,
                new KafkaConnection(topic.broker.servers(), Map.of()),
                StartingPosition.End.EARLIEST,
                1,
                true));
    }

    @Test
    void allOfARecordIsKept() {
        byte[] binary = {(byte) 0xff, 0};
        ProducerRecord<byte[], byte[]> plain =
                new ProducerRecord<>(topic.name, 0, at(1).toEpochMilli(), "ké".getBytes(UTF_8), binary);
        plain.headers().add("site", "Forlì".getBytes(UTF_8)).add("none", null);
        ProducerRecord<byte[], byte[]> tombstone =
                new ProducerRecord<>(topic.name, 0, at(2).toEpochMilli(), binary, (byte[]) null);
        tombstone.headers().add("h", binary).add("h", "b".getBytes(UTF_8));
        topic.create(1, Map.of()).send(List.of(plain, tombstone, topic.record(0, at(3), "")));

        define("", "parsed: {from: raw, " + Project.PARSE + "}").run().run();

        assertThat(project.rows(
                        "raw", "\"offset\", hex(body), enqueuedTime, partitionKey, properties, systemProperties"))
                .containsExactly(
                        "0 FF00 10:01 ké {site=Forlì, none=null} {kafka.timestamp=1772359260000, kafka.timestampType=CreateTime}",
                        "1 null 10:02 null {h=b} {kafka.timestamp=1772359320000, kafka.timestampType=CreateTime, kafka.key=/wA=, "
                                + "kafka.headers=[{\"key\":\"h\",\"value\":\"/wA=\"},{\"key\":\"h\",\"value\":\"Yg==\"}]}",
                        "2  10:03 null {} {kafka.timestamp=1772359380000, kafka.timestampType=CreateTime}");
        assertThat(project.rows("parsed_quarantine", "reason")).containsExactly("malformed", "malformed", "malformed");
        assertThat(topic.brokerHasGroups()).isFalse();
    }

    @Test
    void everyCompressionIsReadWithinTheBoundsOfABatch() {
        topic.create(1, Map.of());
        for (String codec : List.of("gzip", "snappy", "lz4", "zstd")) {
            try (Producer<byte[], byte[]> producer = topic.producer(Map.of("compression.type", codec))) {
                KafkaTopic.send(producer, records(0, codec, codec));
            }
        }
        define("maxEventsPerTrigger: 3", "").run();
        assertThat(project.rows("raw", "body"))
                .containsExactly("gzip", "gzip", "lz4", "lz4", "snappy", "snappy", "zstd", "zstd");
        assertThat(project.progress).hasSize(3);
        try (KafkaHub hub = hub()) {
            assertThat(hub.read("0", new Hub.Range(0, null, 7, 100, 1))).hasSize(1);
        }
    }

    @Test
    void onlyCommittedRecordsLandAndMarkersAtTheEndAreNoLoss() {
        topic.create(1, Map.of());
        define("maxEventsPerTrigger: 1", "");
        try (Producer<byte[], byte[]> producer = transactional()) {
            transact(producer, records(0, "a"), producer::commitTransaction);
            transact(producer, records(0, "x", "y"), producer::abortTransaction);
            project.run();
            assertThat(landed()).containsExactly("0 0 a");
            topic.deleteBefore(0, 5);
            transact(producer, records(0, "z"), producer::abortTransaction);
            assertThat(status().error()).isNull();
            assertThat(status().lag()).isZero();
            transact(producer, records(0, "b"), () -> {
                project.run();
                assertThat(landed()).containsExactly("0 0 a");
                producer.commitTransaction();
            });
        }
        project.run();
        assertThat(landed()).containsExactly("0 0 a", "0 7 b");
    }

    @Test
    void anOpenTransactionMakesNoRowLate() {
        topic.create(2, Map.of()).send(List.of(reading(1, 1), reading(1, 30)));
        define("", WINDOWS);
        try (Producer<byte[], byte[]> producer = transactional()) {
            transact(producer, List.of(reading(0, 2)), () -> {
                project.run();
                producer.commitTransaction();
            });
        }
        project.run();
        assertThat(project.rows("gold", "window_start, n")).containsExactly("10:00 2");
    }

    @Test
    void compactionLeavesHolesThatAreNoLoss() {
        topic.create(
                1,
                Map.of(
                        "cleanup.policy",
                        "compact",
                        "segment.ms",
                        "60000",
                        "min.cleanable.dirty.ratio",
                        "0",
                        "delete.retention.ms",
                        "0"));
        project.run();
        topic.send(List.of(keyed("a", "old", 0), keyed("a", "new", 0), keyed("b", "old", 0), keyed("b", null, 0)));
        try (Producer<byte[], byte[]> producer = transactional();
                KafkaHub hub = hub()) {
            // Its later timestamp closes the segment, and leaves the partition ending in nothing but holes.
            transact(producer, List.of(keyed("c", "aborted", 5)), () -> {
                // A tombstone goes only in a second cleaning, which the abort's marker brings on.
                KafkaTopic.awaitThat(
                        () -> hub.read("0", new Hub.Range(0, null, 3, 10, 1000)).size() <= 2);
                producer.abortTransaction();
            });
            KafkaTopic.awaitThat(
                    () -> hub.read("0", new Hub.Range(0, null, 5, 10, 1000)).size() == 1);
            assertThat(hub.scan("0", new Hub.Range(2, null, 3, 10, 1000), 0))
                    .isEqualTo(new LogHub.Slice(List.of(), new LogHub.Place(3, 0)));
        }
        project.run();
        assertThat(landed()).containsExactly("0 1 new");
        assertThat(status().losses()).isEmpty();
    }

    private ProducerRecord<byte[], byte[]> keyed(String key, String value, int minutes) {
        return new ProducerRecord<>(
                topic.name,
                0,
                1 + minutes * 60_000L,
                key.getBytes(UTF_8),
                value == null ? null : value.getBytes(UTF_8));
    }

    @Test
    void latestHoldsOnlyForThePartitionsAndTheTopicThatWereThere() {
        topic.create(1, Map.of()).send(records(0, "before"));
        define("startingPosition: latest", "").run();
        topic.growTo(2);
        topic.send(records(0, "a"));
        topic.send(records(1, "b"));
        try (PipelineRuntime warm = project.open()) {
            warm.executor().runAvailableNow(() -> false);
            assertThat(landed()).containsExactly("0 1 a", "1 0 b");

            topic.delete();
            topic.create(1, Map.of()).send(records(0, "c", "d", "e"));
            warm.executor().runAvailableNow(() -> false);
        }
        project.run();
        assertThat(landed()).containsExactly("0 0 c", "0 1 a", "0 1 d", "0 2 e", "1 0 b");
    }

    @Test
    void aStartingTimeIsAnOffsetFromWhichEverythingLands() {
        topic.create(2, Map.of()).send(List.of(reading(0, 1), reading(0, 6), reading(0, 2), reading(1, 1)));
        assertThatThrownBy(define("startingPosition: '2999-01-01T00:00:00Z'", "")::run)
                .hasMessageContaining("Give a time in the past");
        define("startingPosition: '2026-03-01T10:05:00Z'", "").run();
        assertThat(project.rows("raw", "\"partition\", sequenceNumber")).containsExactly("0 1", "0 2");
    }

    @Test
    void neitherSkewNorWildTimestampsMakeARowLate() {
        topic.create(3, Map.of());
        topic.send(IntStream.range(0, 20).mapToObj(minute -> reading(0, minute)).toList());
        topic.send(List.of(
                reading(1, 1),
                topic.record(1, Instant.ofEpochMilli(Long.MAX_VALUE), event("future", "k", 2, 1)),
                topic.record(1, Instant.EPOCH, event("absent", "k", 3, 1)),
                reading(1, 4),
                topic.record(1, at(-600), event("past", "k", 5, 1)),
                reading(1, 40)));
        define("maxEventsPerTrigger: 6", WINDOWS).run();

        assertThat(project.sql("SELECT enqueuedTime FROM raw WHERE \"partition\" = '1' ORDER BY sequenceNumber"))
                .containsExactly("10:01", "10:04", "10:04", "10:04", "10:04", "10:40");
        assertThat(project.rows("gold", "window_start, n")).containsExactly("10:00 15", "10:10 10");

        topic.send(List.of(topic.record(2, Instant.parse("2999-01-01T00:00:00Z"), event("last", "k", 60, 1))));
        project.run();
        assertThat(project.sql("SELECT max(enqueuedTime) FROM raw"))
                .containsExactly(project.clock.instant().toString());
        assertThat(project.rows("gold", "window_start, n")).contains("10:40 1");
        assertThat(project.rows("gold_quarantine", "reason")).isEmpty();
    }

    @Test
    void aMissingTopicIsNamedAndNotCreated() {
        assertThatThrownBy(project::run).hasMessageContainingAll(topic.name, "Check 'topic'");
        assertThat(topic.exists()).isFalse();
    }

    @Test
    void aTableKeepsToItsTopic() {
        topic.create(1, Map.of());
        project.run()
                .tables("raw: {from: {kafka: {bootstrapServers: '%s', topic: %s}}}"
                        .formatted(topic.broker.servers(), topic.name.replace('T', 't')));
        assertThatThrownBy(project::run).hasMessageContaining("holds the topic 'kafka:" + topic.name + "'");
    }

    private Project secured(String jaasOptions) {
        KafkaBroker broker = topic.broker;
        Settings settings = new Settings(Map.of("LOGIN", jaasOptions, "STORE", broker.password()));
        return project.with(real -> Environment.of(settings))
                .tables("""
                raw:
                  from:
                    kafka:
                      bootstrapServers: %s
                      topic: %s
                      properties:
                        security.protocol: SASL_SSL
                        sasl.mechanism: PLAIN
                        sasl.jaas.config: org.apache.kafka.common.security.plain.PlainLoginModule required ${LOGIN};
                        ssl.truststore.type: PKCS12
                        ssl.truststore.location: %s
                        ssl.truststore.password: ${STORE}
                """.formatted(broker.secureServers(), topic.name, broker.trustStore()));
    }

    @Test
    void saslOverTlsWorksAndNoSecretShows() {
        topic.create(1, Map.of()).send(records(0, "a"));
        String user = "username=\"" + KafkaBroker.USER + "\" ";
        assertThatThrownBy(secured(user + "password=\"hunter2\"")::run)
                .hasMessageContainingAll("Authentication failed", "Check the credentials")
                .satisfies(
                        failure -> assertThat(Throwables.getStackTrace(failure)).doesNotContain("hunter2"));
        assertThatThrownBy(secured(user + "password=two hunter2")::run)
                .hasMessageContainingAll("***", "Check 'properties'")
                .satisfies(
                        failure -> assertThat(Throwables.getStackTrace(failure)).doesNotContain("hunter2"));

        secured(user + "password=\"" + topic.broker.password() + "\"").run();
        assertThat(landed()).containsExactly("0 0 a");
        assertThat(project.stored("raw/_delta_log"))
                .isNotEmpty()
                .allSatisfy(file -> assertThat(folder.resolve("lake/raw/_delta_log/" + file))
                        .content(UTF_8)
                        .doesNotContain(topic.broker.password()));
    }

    @Test
    void theJavaApiReadsATopic() {
        topic.create(1, Map.of("message.timestamp.type", "LogAppendTime")).send(records(0, "a"));
        try (Silt silt = Silt.open(folder.resolve("lake").toString(), Map.of());
                StreamingQuery query = silt.readStream()
                        .option("bootstrapServers", topic.broker.servers())
                        .option("properties.client.id", "api")
                        .kafka(topic.name)
                        .writeStream()
                        .toTable("raw")) {
            query.processAllAvailable();
        }
        assertThat(project.rows("raw", "body, systemProperties['kafka.timestampType']"))
                .containsExactly("a LogAppendTime");
    }
}
