package io.silt.stream;

import io.silt.internal.checkpoint.LastError;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Where one table of a {@link Pipeline} stood when {@link Pipeline#status} was called. Immutable. */
public final class TableStatus {
    private final io.silt.internal.status.TableStatus status;

    TableStatus(io.silt.internal.status.TableStatus status) {
        this.status = status;
    }

    /** The table's name in the pipeline file. */
    public String name() {
        return status.name();
    }

    /** The version of the Delta table; empty until the table exists. */
    public OptionalLong version() {
        return status.version() < 0 ? OptionalLong.empty() : OptionalLong.of(status.version());
    }

    /** The number of rows in the table. */
    public long rows() {
        return status.rows();
    }

    /** How long the oldest input that the table has not read has waited; zero if there is none. */
    public Duration lag() {
        return status.lag();
    }

    /** The event-time watermark; empty if the table has none yet. */
    public Optional<Instant> watermark() {
        return Optional.ofNullable(status.watermark());
    }

    /** Describes each run of events that was given up under {@code failOnDataLoss: false}. */
    public List<String> lostEvents() {
        return List.copyOf(status.losses());
    }

    /** What a person should act on, although the table runs. */
    public List<String> warnings() {
        return List.copyOf(status.warnings());
    }

    /** Why the table's last run failed, in any process; empty if a batch has succeeded since. */
    public Optional<String> lastError() {
        return Optional.ofNullable(status.lastError()).map(LastError::message);
    }

    /** Why this status could not be read in full. If there is a reason, the other values may be zero or empty. */
    public Optional<String> error() {
        return Optional.ofNullable(status.error());
    }

    /** The {@code silt.status} log line: one JSON object, to which later releases may add keys. */
    public String json() {
        return status.toJson().toString();
    }

    @Override
    public String toString() {
        return json();
    }
}
