package io.silt.internal.source.file;

import io.silt.internal.storage.StoredObject;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far the listing of a large inbox has come. It decides only when a file is found, since the state alone says what
 * has been read. Times are in microseconds.
 *
 * @param cursor where the listing goes on, or while watching, the slow round; null for the start
 * @param tail where the last page but one begins
 * @param newest the latest modification of a file before the tail
 * @param newestInTail the same for the tail's first page
 * @param started when the listing began, or while watching, when the slow round last moved
 * @param looked when the last page was listed
 */
record Bookmark(
        Phase phase,
        @Nullable String cursor,
        @Nullable String tail,
        long newest,
        long newestInTail,
        long started,
        long looked) {
    private static final long QUIET = Micros.of(Duration.ofDays(1));

    enum Phase {
        /** A listing is under way. Nothing is read until it ends, so that the files keep their order. */
        LISTING,
        /** The listing has ended. */
        LISTED,
        /** It has ended, and new files can be expected at its tail. */
        WATCHING
    }

    static Bookmark start(long now) {
        return new Bookmark(Phase.LISTING, null, null, Micros.NEVER, Micros.NEVER, now, now);
    }

    /** After one more page of the listing, which held these files and is followed by {@code next}. */
    Bookmark after(List<StoredObject> page, @Nullable String next, long now) {
        long[] times =
                page.stream().mapToLong(file -> Micros.of(file.modified())).toArray();
        if (next != null) {
            long latest = Arrays.stream(times).max().orElse(Micros.NEVER);
            return new Bookmark(phase, next, cursor, Math.max(newest, newestInTail), latest, started, now);
        }
        // A whole page lies between the two, so names need to follow the time only roughly.
        boolean growsAtItsEnd = newest < Arrays.stream(times).min().orElse(newestInTail) || newest < now - QUIET;
        return new Bookmark(
                growsAtItsEnd ? Phase.WATCHING : Phase.LISTED, null, tail, newest, newestInTail, started, now);
    }

    Bookmark watched(@Nullable String newCursor, @Nullable String newTail, long roundMoved) {
        return new Bookmark(phase, newCursor, newTail, newest, newestInTail, roundMoved, looked);
    }
}
