package io.silt.internal.pipeline.source;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Locale;

/** Where a partition is read from the first time. */
public sealed interface StartingPosition {
    /** One of a partition's ends. */
    enum End implements StartingPosition {
        EARLIEST,
        LATEST
    }

    /** The first event enqueued at or after a time. */
    record At(Instant time) implements StartingPosition {}

    static StartingPosition parse(String text) {
        try {
            return switch (text.toLowerCase(Locale.ROOT)) {
                case "earliest" -> End.EARLIEST;
                case "latest" -> End.LATEST;
                default -> new At(OffsetDateTime.parse(text).toInstant());
            };
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not earliest, latest, or a time like 2026-03-01T00:00:00Z", e);
        }
    }
}
