package io.silt.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.internal.storage.DamagedFileException;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Json;
import java.io.UncheckedIOException;
import java.util.Optional;

/**
 * Why a table last failed. Stored as JSON in its checkpoint, until it works again.
 *
 * @param time in microseconds
 */
public record LastError(long time, String message) {
    private static final String FILE = "error.json";

    public static Optional<LastError> read(Location checkpoint) {
        try {
            return checkpoint.child(FILE).read().map(content -> Json.read(content, LastError.class));
        } catch (UncheckedIOException e) {
            throw new DamagedFileException(checkpoint.child(FILE), "Delete it.", e);
        }
    }

    public static void remove(Location checkpoint) {
        // Nearly always there is none, and a run without input is to change nothing.
        if (checkpoint.child(FILE).stat().isPresent()) {
            checkpoint.child(FILE).delete();
        }
    }

    public void write(Location checkpoint) {
        checkpoint.child(FILE).write(Json.write(this).getBytes(UTF_8));
    }
}
