package io.silt.internal.checkpoint;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import io.silt.internal.util.FieldCounts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The figures of a query's last batches. They travel in its record, and so cost no request.
 *
 * @param inputRows of all its batches
 * @param filteredRows of all its batches
 * @param rescued the values that all its batches put into {@code _rescued}, by field
 * @param recent oldest first
 */
public record BatchHistory(long inputRows, long filteredRows, Map<String, Long> rescued, List<Entry> recent) {
    public static final int LENGTH = 60;
    public static final BatchHistory EMPTY = new BatchHistory(0, 0, Map.of(), List.of());

    public BatchHistory {
        // A stored record may lack it.
        rescued = requireNonNullElse(rescued, Map.of());
    }

    /**
     * One batch, with times in microseconds. Stored as an array, since the names would double its size.
     *
     * @param millis how long it took up to its commit; null if that is not known
     */
    @JsonFormat(shape = JsonFormat.Shape.ARRAY)
    @JsonPropertyOrder({"number", "time", "inputRows", "outputRows", "millis", "watermark"})
    public record Entry(
            long number,
            long time,
            long inputRows,
            long outputRows,
            @Nullable Long millis,
            @Nullable Long watermark) {}

    BatchHistory plus(Entry batch, long filtered, Map<String, Long> rescuedNow) {
        List<Entry> kept = new ArrayList<>(recent.subList(Math.max(0, recent.size() + 1 - LENGTH), recent.size()));
        kept.add(batch);
        return new BatchHistory(
                inputRows + batch.inputRows(),
                filteredRows + filtered,
                FieldCounts.sum(rescued, rescuedNow),
                List.copyOf(kept));
    }
}
