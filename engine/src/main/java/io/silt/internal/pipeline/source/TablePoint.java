package io.silt.internal.pipeline.source;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;

/** A place in a table's history. */
public sealed interface TablePoint {
    /** A version by its number. */
    record Version(long number) implements TablePoint {}

    /** A version by the time of its commit. */
    record Time(Instant instant) implements TablePoint {}

    /** The end of the history. */
    enum End implements TablePoint {
        LATEST
    }

    static TablePoint version(String text) {
        if (text.equalsIgnoreCase("latest")) {
            return End.LATEST;
        }
        if (!text.matches("\\d{1,18}")) {
            throw new IllegalArgumentException("'" + text + "' is not a version number or 'latest'");
        }
        return new Version(Long.parseLong(text));
    }

    /** Reads a date or a time, in UTC unless it has an offset. */
    static Time time(String text) {
        String iso =
                text.strip().replaceFirst("^\\d{4}-\\d\\d-\\d\\d$", "$0T00:00").replaceFirst(" ", "T");
        try {
            return new Time(OffsetDateTime.parse(iso.matches(".*T.*[Z+-].*") ? iso : iso + "Z")
                    .toInstant());
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not a time like 2026-03-01 or 2026-03-01T10:00:00Z", e);
        }
    }
}
