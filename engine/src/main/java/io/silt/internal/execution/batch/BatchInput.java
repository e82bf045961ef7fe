package io.silt.internal.execution.batch;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.WatermarkState;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.Source;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What one micro-batch runs on.
 *
 * @param batches by the name of their input; none if the batch is only to move the watermark
 * @param idleUntil a time, in microseconds, up to which all inputs are known to be idle; or never
 * @param replayed null unless the rows come from the quarantine table
 */
public record BatchInput(
        Map<String, Source.Batch> batches,
        long idleUntil,
        @Nullable Replayed replayed) {
    /** Gives a batch its input. */
    public interface Reader {
        /** Empty if there is nothing to do. */
        Optional<BatchInput> read(BatchRecord previous, Source.Context context);
    }

    /** The rows that leave the quarantine table: its key columns, and a query for their values. */
    public record Replayed(Schema keys, String taken) {}

    public static BatchInput of(Map<String, Source.Batch> batches) {
        return new BatchInput(batches, Micros.NEVER, null);
    }

    public static BatchInput idleUntil(Instant time) {
        return new BatchInput(Map.of(), Micros.of(time), null);
    }

    /** Quarantined rows in place of the first input's. No source moves on, and neither does the watermark. */
    public static BatchInput replay(String rows, long count, Replayed replayed, BatchRecord previous, Instant now) {
        WatermarkState watermark = previous.watermarkState();
        Source.Batch batch = new Source.Batch(
                rows,
                count,
                requireNonNull(previous.positions().get(QueryPlan.FROM)),
                !watermark.unsettled().contains(QueryPlan.FROM),
                1,
                now,
                watermark.arrival());
        return new BatchInput(Map.of(QueryPlan.FROM, batch), Micros.NEVER, replayed);
    }

    long rows() {
        return batches.values().stream().mapToLong(Source.Batch::count).sum();
    }

    /** The position of every input once this is read. */
    Map<String, JsonNode> positionsAfter(BatchRecord previous) {
        Map<String, JsonNode> positions = new TreeMap<>(previous.positions());
        batches.forEach((input, batch) -> positions.put(input, batch.position()));
        return positions;
    }

    /** Whether a batch is worth its commit. One that has read nothing must move something that others wait for. */
    boolean justifiesCommit(WatermarkState before, WatermarkState after) {
        return !batches.isEmpty()
                || after.watermark() > before.watermark()
                || (idleUntil == Micros.NEVER && after.hold() > before.hold());
    }
}
