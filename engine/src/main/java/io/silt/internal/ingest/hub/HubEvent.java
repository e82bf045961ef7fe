package io.silt.internal.ingest.hub;

import io.silt.internal.util.Micros;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/** An event, with all that Bronze keeps of it. */
public record HubEvent(
        long sequenceNumber,
        @Nullable String offset,
        Instant enqueuedTime,
        byte @Nullable [] body,
        @Nullable String partitionKey,
        Map<String, @Nullable String> properties,
        Map<String, @Nullable String> systemProperties) {
    /** The system property that names the publisher. */
    public static final String PUBLISHER = "x-opt-publisher";
    /** The system properties that have a column of their own, and so are left out of the map. */
    public static final Set<String> COLUMN_PROPERTIES =
            Set.of("x-opt-sequence-number", "x-opt-offset", "x-opt-enqueued-time", "x-opt-partition-key", PUBLISHER);

    /** Adds the columns of Bronze to a row that has been begun. */
    public DuckDBAppender appendTo(DuckDBAppender row, @Nullable String partition) throws SQLException {
        Map<String, @Nullable String> system = new LinkedHashMap<>(systemProperties);
        system.keySet().removeAll(COLUMN_PROPERTIES);
        return row.append(body)
                .append(partition)
                .append(offset)
                .append(sequenceNumber)
                .appendEpochMicros(enqueuedMicros())
                .append(systemProperties.get(PUBLISHER))
                .append(partitionKey)
                .append(properties)
                .append(system);
    }

    public int bodyBytes() {
        return body == null ? 0 : body.length;
    }

    public HubEvent enqueuedAt(Instant time) {
        return new HubEvent(sequenceNumber, offset, time, body, partitionKey, properties, systemProperties);
    }

    /** The hub counts in milliseconds; anything finer would only differ between the ways an event can arrive. */
    public long enqueuedMicros() {
        return Micros.of(enqueuedTime.truncatedTo(ChronoUnit.MILLIS));
    }
}
