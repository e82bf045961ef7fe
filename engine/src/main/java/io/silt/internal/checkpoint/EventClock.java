package io.silt.internal.checkpoint;

import io.silt.internal.delta.protocol.SiltMarks;
import io.silt.internal.util.Micros;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A query's event time, in microseconds.
 *
 * @param greatest the greatest event time seen, by input and the number of its source
 * @param unsettled the inputs of which a commit or a file has been read only in part, which holds the watermark
 * @param arrival an enqueue time that none of the output so far exceeds, or {@link SiltMarks#NO_ARRIVAL}
 * @param hold the output's {@link SiltMarks#HOLD}
 * @param drainedSince when the input was first found drained; null if anything has come since
 * @param setBackTo where the watermark was set back to after a clock had run ahead; null if none has
 */
public record EventClock(
        long watermark,
        Map<String, Map<Integer, Long>> greatest,
        Set<String> unsettled,
        long arrival,
        long hold,
        @Nullable Long drainedSince,
        @Nullable Long setBackTo) {
    static final EventClock START =
            new EventClock(Micros.NEVER, Map.of(), Set.of(), Micros.NEVER, SiltMarks.NO_HOLD, null, null);

    public boolean settled() {
        return unsettled.isEmpty();
    }

    public EventClock notBefore(long time) {
        return new EventClock(Math.max(watermark, time), greatest, unsettled, arrival, hold, drainedSince, setBackTo);
    }

    public EventClock drainedSince(@Nullable Long since) {
        return new EventClock(watermark, greatest, unsettled, arrival, hold, since, setBackTo);
    }

    public EventClock setBackTo(long time) {
        return new EventClock(time, greatest, unsettled, arrival, hold, null, time);
    }
}
