package io.silt.stream;

import io.silt.internal.execution.batch.BatchProgress;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** What one committed batch of one table did, as {@link Pipeline.Builder#onProgress} reports it. Immutable. */
public final class StreamingQueryProgress {
    private final BatchProgress batch;

    StreamingQueryProgress(BatchProgress batch) {
        this.batch = batch;
    }

    /** The table's name in the pipeline file. */
    public String name() {
        return batch.table();
    }

    /** The batch's number. For a table that copies an event hub or a Kafka topic, this is the table's version. */
    public long batchId() {
        return batch.batchId();
    }

    /** When the batch started. */
    public Instant timestamp() {
        return batch.timing().start();
    }

    /** How long the batch took, including its commit. */
    public Duration batchDuration() {
        return batch.timing().duration();
    }

    /** How long the batch's oldest input had waited when the batch started. */
    public Duration lag() {
        return batch.timing().lag();
    }

    /** The number of rows that the batch read. */
    public long numInputRows() {
        return batch.rows().input();
    }

    /** The number of rows that the batch wrote. */
    public long numOutputRows() {
        return batch.rows().output();
    }

    /** The number of rows that the batch put into the table's quarantine. */
    public long numQuarantinedRows() {
        return batch.rows().totalQuarantined();
    }

    /** The event-time watermark; empty if the table has none yet. */
    public Optional<Instant> watermark() {
        return Optional.ofNullable(batch.watermark());
    }

    /** The {@code silt.progress} log line: one JSON object with further counts, to which later releases may add keys. */
    public String json() {
        return batch.toJson().toString();
    }

    @Override
    public String toString() {
        return json();
    }
}
