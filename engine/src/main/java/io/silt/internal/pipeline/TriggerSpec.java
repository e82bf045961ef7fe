package io.silt.internal.pipeline;

import io.silt.internal.util.Clocks;
import java.time.Duration;
import java.time.Instant;

/** When a query runs. */
public sealed interface TriggerSpec permits TriggerSpec.Simple, TriggerSpec.Every, CronTrigger {
    /** The triggers without a schedule. */
    enum Simple implements TriggerSpec {
        /** As soon as there is input. */
        DEFAULT,
        /** Once, over what is there at the start. */
        AVAILABLE_NOW
    }

    /** At multiples of an interval since the epoch, as in Spark. */
    record Every(Duration interval) implements TriggerSpec {
        public Every {
            if (interval.toMillis() <= 0) {
                throw new IllegalArgumentException(
                        "an interval must be longer than zero. To run at once, use 'default'");
            }
        }
    }

    /** Whether a query that last ran at {@code last} is due. A time in the future says nothing, so then it is. */
    default boolean isDue(Instant last, Instant now) {
        if (this instanceof Every every && !Clocks.isInFuture(last, now)) {
            long interval = every.interval().toMillis();
            return Math.floorDiv(now.toEpochMilli(), interval) > Math.floorDiv(last.toEpochMilli(), interval);
        }
        return true;
    }
}
