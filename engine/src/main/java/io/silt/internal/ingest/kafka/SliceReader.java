package io.silt.internal.ingest.kafka;

import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.LogHub;
import io.silt.internal.ingest.hub.LogHub.Entry;
import io.silt.internal.ingest.hub.LogHub.Place;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** One bounded read. It goes by the consumer's position, which also passes the offsets that have no record. */
final class SliceReader {
    private static final Duration POLL = Duration.ofMillis(200);

    private final TopicPartition partition;
    private final Hub.Range range;
    private final List<Entry> entries = new ArrayList<>();
    private Place reached;
    private long bytes;

    /** With the {@code epoch} of the offset before the range, the broker checks that its log still leads up to there. */
    SliceReader(TopicPartition partition, Hub.Range range, long epoch) {
        this.partition = partition;
        this.range = range;
        this.reached = new Place(range.first() - 1, epoch);
    }

    static long epoch(Optional<Integer> leaderEpoch) {
        return leaderEpoch.map(Integer::longValue).orElse(LogHub.NO_EPOCH);
    }

    LogHub.Slice read(Consumer<byte[], byte[]> consumer, Duration patience) {
        consumer.assign(List.of(partition));
        Optional<Integer> epoch = Optional.of(Math.toIntExact(reached.epoch())).filter(known -> known >= 0);
        consumer.seek(partition, new OffsetAndMetadata(range.first(), epoch, ""));
        long lastProgress = System.nanoTime();
        while (!isFull()) {
            long before = reached.offset();
            take(consumer.poll(POLL));
            if (reached.offset() > before) {
                lastProgress = System.nanoTime();
            } else if (System.nanoTime() - lastProgress > patience.toNanos()) {
                break;
            }
        }
        if (reached.offset() < range.first()) {
            throw new TimeoutException("Partition %s gave nothing from offset %s within %s ms"
                    .formatted(partition.partition(), range.first(), patience.toMillis()));
        }
        return new LogHub.Slice(entries, reached);
    }

    private void take(ConsumerRecords<byte[], byte[]> records) {
        for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
            reach(record.offset(), record.leaderEpoch());
            if (record.offset() <= range.last()) {
                entries.add(new Entry(KafkaEvents.of(record), reached.epoch()));
                bytes += KafkaEvents.weigh(record);
            }
            if (isFull()) {
                return;
            }
        }
        OffsetAndMetadata next = records.nextOffsets().get(partition);
        if (next != null && next.offset() - 1 > reached.offset()) {
            reach(next.offset() - 1, next.leaderEpoch());
        }
    }

    private void reach(long offset, Optional<Integer> leaderEpoch) {
        reached = new Place(Math.min(offset, range.last()), epoch(leaderEpoch));
    }

    private boolean isFull() {
        return reached.offset() >= range.last() || entries.size() >= range.maxEvents() || bytes >= range.maxBytes();
    }
}
