package io.silt.internal.ingest.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.silt.SiltException;
import io.silt.internal.ingest.hub.HubOutageException;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.pipeline.source.SourceSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** A Kafka topic. It is read without a consumer group, and nothing on the cluster is changed. */
public final class KafkaHub implements LogHub {
    // Long enough that the partitions of one pull do not each wait for the same outage.
    private static final Duration OUTAGE_MEMORY = Duration.ofMillis(500);

    private record Outage(String message, long atNanos) {}

    private final SourceSpec.FromKafka spec;
    private final KafkaClients clients;
    private final KafkaFailures failures;
    private volatile @Nullable Outage lastOutage;

    public KafkaHub(SourceSpec.FromKafka spec) {
        this.spec = spec;
        this.clients = new KafkaClients(spec.connection());
        this.failures = new KafkaFailures(spec);
    }

    @Override
    public Topic topic() {
        return ask(() -> {
            String cluster = clients.admin().describeCluster().clusterId().get();
            TopicDescription topic = requireNonNull(clients.admin()
                    .describeTopics(List.of(spec.name()))
                    .allTopicNames()
                    .get()
                    .get(spec.name()));
            if (topic.topicId() == null || topic.topicId().equals(Uuid.ZERO_UUID)) {
                throw new SiltException("The brokers give " + spec.title()
                        + " no id, so Silt could not tell if it were created anew. Use Kafka 2.8 or later. "
                        + "If this is Event Hubs' Kafka endpoint, read the hub with 'eventHubs' instead.");
            }
            clients.noteTopic(topic.topicId().toString());
            return new Topic(
                    cluster,
                    topic.topicId().toString(),
                    topic.partitions().stream()
                            .map(partition -> Integer.toString(partition.partition()))
                            .toList());
        });
    }

    @Override
    public Extent extent(String partition) {
        long first = offset(partition, OffsetSpec.earliest(), IsolationLevel.READ_COMMITTED);
        long end = offset(partition, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
        return new Extent(first, Math.max(first, end) - 1, Instant.EPOCH);
    }

    @Override
    public long lastWritten(String partition) {
        return offset(partition, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED) - 1;
    }

    @Override
    public OptionalLong firstSince(String partition, Instant time) {
        // Negative times have meanings of their own in the protocol.
        OffsetSpec since = OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli()));
        long offset = offset(partition, since, IsolationLevel.READ_COMMITTED);
        return offset < 0 ? OptionalLong.empty() : OptionalLong.of(offset);
    }

    private long offset(String partition, OffsetSpec which, IsolationLevel isolation) {
        TopicPartition address = address(partition);
        return ask(() -> clients.admin()
                .listOffsets(Map.of(address, which), new ListOffsetsOptions(isolation))
                .partitionResult(address)
                .get()
                .offset());
    }

    @Override
    public Scan scan(String partition, Range range, long epoch) {
        TopicPartition address = address(partition);
        return ask(() -> {
            try {
                return clients.withConsumer(
                        consumer -> new SliceReader(address, range, epoch).read(consumer, clients.patience()));
            } catch (OffsetOutOfRangeException e) {
                OffsetAndMetadata fork = e instanceof LogTruncationException truncation
                        ? truncation.divergentOffsets().get(address)
                        : null;
                return fork != null && fork.offset() < range.first()
                        ? new Truncated(fork.offset(), SliceReader.epoch(fork.leaderEpoch()))
                        : outOfRange(partition, range.first());
            }
        });
    }

    private Scan outOfRange(String partition, long offset) {
        long first = extent(partition).first();
        if (offset < first) {
            return new Expired(first - 1);
        }
        long end = lastWritten(partition) + 1;
        if (offset > end) {
            return new Truncated(end, NO_EPOCH);
        }
        throw new HubOutageException("Partition %s of %s changed while it was read from offset %s."
                .formatted(partition, spec.title(), offset));
    }

    private TopicPartition address(String partition) {
        return new TopicPartition(spec.name(), Integer.parseInt(partition));
    }

    private <T> T ask(Callable<T> question) {
        Outage recent = lastOutage;
        if (recent != null && System.nanoTime() - recent.atNanos() < OUTAGE_MEMORY.toNanos()) {
            throw new HubOutageException(recent.message());
        }
        try {
            return question.call();
        } catch (SiltException e) {
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SiltException("Interrupted while waiting for Kafka.", e);
        } catch (Exception e) {
            SiltException failure =
                    failures.explain(e instanceof ExecutionException ? requireNonNullElse(e.getCause(), e) : e);
            if (failure instanceof HubOutageException) {
                lastOutage = new Outage(String.valueOf(failure.getMessage()), System.nanoTime());
            }
            throw failure;
        }
    }

    @Override
    public void close() {
        clients.close();
    }
}
