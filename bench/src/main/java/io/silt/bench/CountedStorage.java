package io.silt.bench;

import io.silt.internal.execution.Environment;
import io.silt.internal.storage.Lease;
import io.silt.internal.storage.Listing;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.Storage;
import io.silt.internal.storage.StoredObject;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Counts the calls to a store, in the classes that Azure bills. */
record CountedStorage(Storage real, Counts counts) implements Storage {
    /** Its text is the writes and listings, the reads, the deletes and leases, the commits won, and those lost. */
    static final class Counts {
        private static final int WRITE = 0;
        private static final int READ = 1;
        private static final int OTHER = 2;
        private static final int WON = 3;
        private static final int LOST = 4;

        private final AtomicLongArray calls = new AtomicLongArray(5);

        Environment in(Environment environment) {
            return environment.withStorage((address, base) -> {
                Location real = environment.storage().resolve(address, base);
                return new Location(new CountedStorage(real.storage(), this), real.key());
            });
        }

        void reset() {
            IntStream.range(0, calls.length()).forEach(kind -> calls.set(kind, 0));
        }

        @Override
        public String toString() {
            return calls.toString().replaceAll("[\\[\\],]", "");
        }
    }

    private Storage counted(int kind) {
        counts.calls.incrementAndGet(kind);
        return real;
    }

    @Override
    public String uri(String key) {
        return real.uri(key);
    }

    @Override
    public Optional<InputStream> open(String key) {
        return counted(Counts.READ).open(key);
    }

    @Override
    public Optional<StoredObject> stat(String key) {
        return counted(Counts.READ).stat(key);
    }

    @Override
    public void write(String key, byte[] content) {
        counted(Counts.WRITE).write(key, content);
    }

    @Override
    public void upload(String key, Path file) {
        counted(Counts.WRITE).upload(key, file);
    }

    @Override
    public boolean createExclusive(String key, byte[] content) {
        boolean won = counted(Counts.WRITE).createExclusive(key, content);
        if (key.contains("_delta_log")) {
            counted(won ? Counts.WON : Counts.LOST);
        }
        return won;
    }

    @Override
    public Listing.Page list(Listing.Scope scope, @Nullable String cursor, int limit) {
        return counted(Counts.WRITE).list(scope, cursor, limit);
    }

    @Override
    public void delete(String key) {
        counted(Counts.OTHER).delete(key);
    }

    @Override
    public Optional<Lease> tryLease(String key) {
        return counted(Counts.OTHER).tryLease(key).map(lease -> () -> {
            counted(Counts.OTHER);
            lease.close();
        });
    }

    @Override
    public Optional<Path> localFile(String key) {
        return real.localFile(key);
    }
}
