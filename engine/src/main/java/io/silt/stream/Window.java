package io.silt.stream;

import io.silt.internal.pipeline.step.WindowSpec;
import io.silt.internal.util.Durations;
import io.silt.internal.util.Span;
import java.time.ZoneId;
import java.util.function.Supplier;

/** Windows over event time, for {@link Dataset#groupBy(Window, String...)}. */
public final class Window {
    private final String column;
    private final WindowSpec spec;

    private Window(String column, Supplier<WindowSpec> spec) {
        this.column = column;
        this.spec = Dataset.checked("window", spec);
    }

    /** Tumbling windows, aligned to the Unix epoch. */
    public static Window window(String column, String size) {
        return window(column, size, size);
    }

    /** Sliding windows, one of which starts at each multiple of {@code slide}. */
    public static Window window(String column, String size, String slide) {
        return new Window(column, () -> new WindowSpec.Sliding(Durations.parse(size), Durations.parse(slide)));
    }

    /** Tumbling windows by a zone's calendar, such as {@code "1 day"} or {@code "1 month"}. */
    public static Window calendarWindow(String column, String size, ZoneId zone) {
        return new Window(column, () -> new WindowSpec.Calendar(Span.parse(size), zone));
    }

    /** Sessions, each of which ends once no row has come for the gap. */
    public static Window sessionWindow(String column, String gap) {
        return new Window(column, () -> new WindowSpec.Sessions(Durations.parse(gap)));
    }

    String column() {
        return column;
    }

    WindowSpec spec() {
        return spec;
    }
}
