package io.silt.internal.operator;

import io.silt.internal.checkpoint.StateStore;

/**
 * What the stateful steps see of a batch.
 *
 * @param watermark at its start, which decides what is late
 * @param newWatermark at its end, which decides what is final
 * @param replays whether the rows come from the quarantine table
 */
public record BatchContext(
        long number, long watermark, long newWatermark, StateStore.Batch state, TargetTable target, boolean replays) {
    /** A number for each row of a query that no other batch uses, as SQL. */
    public String uniqueId() {
        return "(" + number + "::BIGINT << 32) + row_number() OVER ()";
    }
}
