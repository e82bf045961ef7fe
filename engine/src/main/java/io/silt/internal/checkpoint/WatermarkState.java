package io.silt.internal.checkpoint;

import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.util.Micros;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A query's event time, in microseconds.
 *
 * @param greatest the greatest event time seen, by input and the number of its source
 * @param unsettled the inputs of which a commit or a file has been read only in part, which holds the watermark
 * @param arrival an enqueue time that none of the output so far exceeds, or {@link LogKeys#NO_ARRIVAL}
 * @param hold the output's {@link LogKeys#HOLD}
 * @param drainedSince when the input was first found drained; null if anything has come since
 * @param setBackTo where the watermark was set back to after a clock had run ahead; null if none has
 */
public record WatermarkState(
        long watermark,
        Map<String, Map<Integer, Long>> greatest,
        Set<String> unsettled,
        long arrival,
        long hold,
        @Nullable Long drainedSince,
        @Nullable Long setBackTo) {
    static final WatermarkState START =
            new WatermarkState(Micros.NEVER, Map.of(), Set.of(), Micros.NEVER, LogKeys.NO_HOLD, null, null);

    public boolean settled() {
        return unsettled.isEmpty();
    }

    public WatermarkState notBefore(long time) {
        return new WatermarkState(
                Math.max(watermark, time), greatest, unsettled, arrival, hold, drainedSince, setBackTo);
    }

    public WatermarkState drainedSince(@Nullable Long since) {
        return new WatermarkState(watermark, greatest, unsettled, arrival, hold, since, setBackTo);
    }

    public WatermarkState setBackTo(long time) {
        return new WatermarkState(time, greatest, unsettled, arrival, hold, null, time);
    }
}
