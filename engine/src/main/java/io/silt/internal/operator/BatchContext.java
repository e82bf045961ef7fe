package io.silt.internal.operator;

import io.silt.internal.checkpoint.StateStore;

/**
 * What the stateful operators see of a batch.
 *
 * @param watermark at its start, which decides what is late
 * @param newWatermark at its end, which decides what is final
 */
public record BatchContext(
        Kind kind, long number, long watermark, long newWatermark, StateStore.Batch state, TargetTable target) {
    /** Where the rows come from. */
    public enum Kind {
        /** The query's sources. */
        STREAM,
        /** Its quarantine table. */
        REPLAY,
        /** Whole tables, in the only batch that there will be. */
        ONE_OFF
    }

    /** A number for each row of a query that no other batch uses, as SQL. */
    public String uniqueId() {
        return "(" + number + "::BIGINT << 32) + row_number() OVER ()";
    }
}
