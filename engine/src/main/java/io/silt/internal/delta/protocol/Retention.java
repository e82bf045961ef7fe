package io.silt.internal.delta.protocol;

import io.silt.SiltException;
import io.silt.internal.pipeline.TableOptions;
import io.silt.internal.util.Durations;
import java.time.Duration;

/** How long a table keeps what it no longer needs, as its properties say. */
public record Retention(Duration files, Duration log) {
    public static Retention of(Snapshot table) {
        return new Retention(
                duration(table, TableOptions.FILE_RETENTION, Duration.ofDays(7)),
                duration(table, TableOptions.LOG_RETENTION, Duration.ofDays(30)));
    }

    private static Duration duration(Snapshot table, String property, Duration standard) {
        try {
            return table.property(property).map(Durations::parse).orElse(standard);
        } catch (IllegalArgumentException e) {
            throw new SiltException("Cannot read the table property " + property + ": " + e.getMessage() + ".", e);
        }
    }
}
