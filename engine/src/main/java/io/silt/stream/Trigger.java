package io.silt.stream;

import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.util.Durations;

/** When a query runs. Without one, it runs as soon as there is input. */
public final class Trigger {
    private final TriggerSpec spec;

    private Trigger(TriggerSpec spec) {
        this.spec = spec;
    }

    /** At each multiple of an interval, such as {@code "1 minute"}. */
    public static Trigger processingTime(String interval) {
        return new Trigger(Dataset.checked("trigger", () -> new TriggerSpec.Every(Durations.parse(interval))));
    }

    /** Reads all that is there at the start, in bounded batches, and ends. */
    public static Trigger availableNow() {
        return new Trigger(TriggerSpec.Simple.AVAILABLE_NOW);
    }

    TriggerSpec spec() {
        return spec;
    }
}
