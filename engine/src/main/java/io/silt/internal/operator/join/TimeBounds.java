package io.silt.internal.operator.join;

/** The least and the most that a right row's time may be after a left row's, in microseconds. Either may be negative. */
public record TimeBounds(long lower, long upper) {
    /** How far the left time of a join's output can trail the watermark. */
    public long leftLag() {
        return Math.max(0, upper + 1);
    }

    /** How far the right time of a join's output can trail the watermark. */
    public long rightLag() {
        return Math.max(0, 1 - lower);
    }

    /**
     * Numbers the spans of time that are as long as the bounds, as SQL. A row's matches lie at the end of one such bucket
     * and at the start of the next.
     */
    String bucket(String micros) {
        return "((%1$s) // %2$s - ((%1$s) %% %2$s < 0)::BIGINT)".formatted(micros, Math.max(1, upper - lower + 1));
    }
}
