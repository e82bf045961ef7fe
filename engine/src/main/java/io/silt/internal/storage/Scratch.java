package io.silt.internal.storage;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A private temporary folder. Opening one removes those that killed processes left behind. */
public final class Scratch implements AutoCloseable {
    private static final String PREFIX = "silt-scratch-";
    private static final String OWNER = "owner.lock";
    private static final Duration SETTLED = Duration.ofSeconds(10);

    // DuckDB unpacks a library of about this size, and fails obscurely if it cannot.
    private static final long LEAST_ROOM = 60 << 20;
    // Not anywhere in a message, since that may quote a row.
    private static final Pattern NO_ROOM = Pattern.compile(
            "(^|file \"[^\"]*\": )(No space left on device|Disk quota exceeded|There is not enough space on the disk)");

    private final Path folder;
    private final Lease ownership;
    private final AtomicLong files = new AtomicLong();

    public Scratch() {
        try {
            folder = Files.createTempDirectory(PREFIX);
            ownership = new LocalStorage(folder).tryLease(OWNER).orElseThrow();
            sweep(requireNonNull(folder.getParent()));
        } catch (IOException e) {
            throw unusable("cannot be used (" + e + ")", e);
        }
        if (isNearlyFull()) {
            close();
            throw unusable("is full", null);
        }
    }

    private static void sweep(Path parent) throws IOException {
        try (DirectoryStream<Path> others = Files.newDirectoryStream(parent, PREFIX + "*")) {
            for (Path other : others) {
                File lock = other.resolve(OWNER).toFile();
                // A lock that was created just now may be about to be taken.
                if (lock.canWrite() && FileUtils.isFileOlder(lock, Instant.now().minus(SETTLED))) {
                    new LocalStorage(other).tryLease(OWNER).ifPresent(abandoned -> remove(other, abandoned));
                }
            }
        } catch (StorageException | UncheckedIOException | IllegalArgumentException e) {
            LoggerFactory.getLogger(Scratch.class).debug("Another process is sweeping too", e);
        }
    }

    /** Fails if a failure to write here is due to a full disk. */
    public void requireRoom(Exception failure) {
        String message = String.valueOf(failure.getMessage());
        // DuckDB stops spilling just before the disk is full, and calls that a lack of memory.
        if (NO_ROOM.matcher(message).find() || (message.contains("max_temp_directory_size") && isNearlyFull())) {
            throw unusable("is full", failure);
        }
    }

    private boolean isNearlyFull() {
        // Some file systems report no size at all.
        return folder.toFile().getTotalSpace() > 0 && folder.toFile().getUsableSpace() < LEAST_ROOM;
    }

    private static StorageException unusable(String cause, @Nullable Exception failure) {
        return new StorageException(
                "The temporary folder %s %s. Make room there, or name another, as in SILT_JAVA_OPTS=-Djava.io.tmpdir=FOLDER. What was committed is safe."
                        .formatted(FileUtils.getTempDirectoryPath(), cause),
                failure);
    }

    public Path folder() {
        return folder;
    }

    /** A path that has not been handed out before. */
    public Path newFile(String suffix) {
        return folder.resolve(files.incrementAndGet() + suffix);
    }

    @Override
    public void close() {
        remove(folder, ownership);
    }

    private static void remove(Path folder, Lease ownership) {
        ownership.close();
        FileUtils.deleteQuietly(folder.toFile());
    }
}
