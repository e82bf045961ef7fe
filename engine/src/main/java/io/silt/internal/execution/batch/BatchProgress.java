package io.silt.internal.execution.batch;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.util.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one committed batch did.
 *
 * @param done how much of the input known to this run has been read, from 0 to 1
 */
public record BatchProgress(
        String table,
        long batchId,
        Timing timing,
        Rows rows,
        @Nullable Instant watermark,
        double done) {
    /**
     * When a batch ran and how long it took.
     *
     * @param committing the part of {@code duration} spent on the checkpoint record and the Delta commits
     * @param lag how long its oldest input had waited at the start
     */
    public record Timing(Instant start, Duration duration, Duration committing, Duration lag) {}

    /** The time between two clocks' readings, which may disagree a little. */
    public static Duration waited(Instant since, Instant now) {
        return since.isBefore(now) ? Duration.between(since, now) : Duration.ZERO;
    }
    /** A line for a structured log, in the terms of Spark's {@code StreamingQueryProgress} where it has them. */
    public ObjectNode toJson() {
        ObjectNode json = Json.object()
                .put("event", "silt.progress")
                .put("name", table)
                .put("batchId", batchId)
                .put("timestamp", timing.start.toString())
                .put("lagSeconds", timing.lag.toSeconds())
                .put("numInputRows", rows.input)
                .put("processedRowsPerSecond", Math.round(rows.input * 1e9 / Math.max(1, timing.duration.toNanos())))
                .put("numOutputRows", rows.output)
                .put("numRowsDroppedByWatermark", rows.quarantined.getOrDefault("late", 0L))
                .put("numDroppedDuplicateRows", rows.duplicates)
                .put("numFilteredRecords", rows.filtered)
                .put("numQuarantinedRows", rows.totalQuarantined())
                .put("numStateRows", rows.state);
        json.putObject("durationMs")
                .put("triggerExecution", timing.duration.toMillis())
                .put("addBatch", timing.duration.minus(timing.committing).toMillis())
                .put("commitOffsets", timing.committing.toMillis());
        json.putObject("eventTime").put("watermark", watermark == null ? null : watermark.toString());
        rows.quarantined.forEach(json.putObject("quarantined")::put);
        rows.violations.forEach(json.putObject("violations")::put);
        rows.rescued.forEach(json.putObject("rescued")::put);
        return json;
    }

    /**
     * What became of the rows.
     *
     * @param quarantined by reason
     * @param violations by expectation
     * @param rescued the values that went to {@code _rescued}, by field
     * @param state the rows stored as state afterwards
     */
    public record Rows(
            long input,
            long output,
            Map<String, Long> quarantined,
            Map<String, Long> violations,
            Map<String, Long> rescued,
            long duplicates,
            long filtered,
            long state) {
        public static Rows passed(long rows) {
            return new Rows(rows, rows, Map.of(), Map.of(), Map.of(), 0, 0, 0);
        }

        public long totalQuarantined() {
            return quarantined.values().stream().mapToLong(Long::longValue).sum();
        }
    }
}
