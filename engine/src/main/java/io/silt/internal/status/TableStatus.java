package io.silt.internal.status;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.SiltException;
import io.silt.internal.checkpoint.BatchHistory;
import io.silt.internal.checkpoint.LastError;
import io.silt.internal.util.Json;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a table stands.
 *
 * @param version of the Delta table; -1 until it exists
 * @param lag how long the oldest input that it has not taken in has waited
 * @param losses the runs of events that were given up under {@code failOnDataLoss: false}
 * @param warnings what a person should act on, although the table runs
 * @param totals over all its batches
 * @param lastError of its last run, unless a batch has succeeded since
 * @param error why the rest could not be found out
 */
public record TableStatus(
        String name,
        long version,
        long rows,
        Duration lag,
        @Nullable Instant watermark,
        List<String> losses,
        List<String> warnings,
        BatchHistory totals,
        @Nullable LastError lastError,
        @Nullable String error) {
    /** This status, with the reason why no more could be found out. */
    TableStatus unchecked(SiltException failure) {
        return new TableStatus(
                name, version, rows, lag, watermark, losses, warnings, totals, lastError, failure.getMessage());
    }

    /** For the status route and the structured log. */
    public ObjectNode toJson() {
        ObjectNode json = Json.object()
                .put("event", "silt.status")
                .put("name", name)
                .put("version", version)
                .put("rows", rows)
                .put("lagSeconds", lag.toSeconds())
                .put("watermark", watermark == null ? null : watermark.toString())
                .put("filteredRows", totals.filteredRows())
                .put("error", error)
                .putNull("lastError");
        if (lastError != null) {
            json.putObject("lastError")
                    .put("time", Micros.toInstant(lastError.time()).toString())
                    .put("message", lastError.message());
        }
        totals.rescued().forEach(json.putObject("rescued")::put);
        losses.forEach(json.putArray("lostEvents")::add);
        warnings.forEach(json.putArray("warnings")::add);
        return json;
    }
}
