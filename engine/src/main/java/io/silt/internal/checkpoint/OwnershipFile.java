package io.silt.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.internal.storage.DamagedFileException;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Json;
import java.io.UncheckedIOException;
import java.util.Optional;

/**
 * Who may run a table, and whether anybody should. Stored as JSON in its checkpoint. It guards against mistakes; races
 * are left to the batch records.
 */
public record OwnershipFile(String deployment, boolean paused) {
    /** The owner of a table that only the command line has run. Any deployment may adopt it. */
    public static final String LOCAL = "local";

    /** The owner of a table that the command line has taken from a deployment. */
    public static final String TAKEN_OVER = "local, with --take-over";

    /** The owner of a table that a Spark application runs. Every deployment leaves it alone. */
    public static final String SPARK = "spark";

    private static final String FILE = "control.json";

    public static Optional<OwnershipFile> read(Location checkpoint) {
        try {
            return checkpoint.child(FILE).read().map(content -> Json.read(content, OwnershipFile.class));
        } catch (UncheckedIOException e) {
            throw new DamagedFileException(checkpoint.child(FILE), "Delete it.", e);
        }
    }

    public static boolean isOnSpark(Location checkpoint) {
        return read(checkpoint)
                .filter(stored -> stored.deployment().equals(SPARK))
                .isPresent();
    }

    /** The checkpoint that a file lies in, if it is an ownership file. */
    public static Optional<Location> checkpointOf(Location file) {
        return Optional.of(file)
                .filter(any -> file.name().equals(FILE))
                .map(any -> new Location(
                        file.storage(), file.key().substring(0, file.key().length() - FILE.length() - 1)));
    }

    public void write(Location checkpoint) {
        checkpoint.child(FILE).write(Json.write(this).getBytes(UTF_8));
    }
}
