package io.silt.internal.ingest.kafka;

import static io.silt.testing.Project.at;

import io.silt.internal.ingest.HubContract;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.pipeline.source.KafkaConnection;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.source.StartingPosition;
import io.silt.testkit.KafkaTopic;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.parallel.ResourceLock;

@ResourceLock("kafka")
class KafkaHubTest extends HubContract {
    private KafkaTopic topic;

    @BeforeEach
    void open() {
        topic = new KafkaTopic().create(2, Map.of());
    }

    @AfterEach
    void close() {
        topic.close();
    }

    @Override
    protected SourceSpec.FromKafka spec() {
        return new SourceSpec.FromKafka(
                topic.name,
                new KafkaConnection(topic.broker.servers(), Map.of()),
                StartingPosition.End.EARLIEST,
                1,
                true);
    }

    @Override
    protected String source(String options) {
        return "{kafka: {bootstrapServers: '%s', topic: %s, %s}}"
                .formatted(topic.broker.servers(), topic.name, options);
    }

    @Override
    protected Hub connect() {
        return new KafkaHub(spec());
    }

    /** Only the broker's compaction can, which {@link KafkaSourceTest} waits for. */
    @Override
    protected boolean canPunchHoles() {
        return false;
    }

    @Override
    protected boolean keepsTimes() {
        return false;
    }

    @Override
    protected boolean staysWithinMaxBytes() {
        return false;
    }

    @Override
    protected void append(int partition, int firstMinute, List<String> bodies) {
        topic.send(IntStream.range(0, bodies.size())
                .mapToObj(i -> topic.record(partition, at(firstMinute + i), bodies.get(i)))
                .toList());
    }

    @Override
    protected void expireBefore(int partition, long sequence) {
        topic.deleteBefore(partition, sequence);
    }

    @Override
    protected void addThirdPartition() {
        topic.growTo(3);
    }

    @Override
    protected void recreate(Instant time) {
        topic.delete();
        topic.create(2, Map.of());
    }
}
