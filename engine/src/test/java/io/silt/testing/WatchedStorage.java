package io.silt.testing;

import io.silt.internal.execution.Environment;
import io.silt.internal.storage.Lease;
import io.silt.internal.storage.Listing;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.Storage;
import io.silt.internal.storage.StoredObject;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets a test see, fail or delay every call to a real store. Like Blob Storage, it has no local files to offer. */
public record WatchedStorage(Storage real, Watcher watcher) implements Storage {
    /** Stands between the engine and a call. */
    public interface Watcher {
        /** {@code call} makes the call take effect; if it is not run, it does not. */
        void on(String operation, String key, Runnable call);
    }

    public static boolean changesSomething(String operation) {
        return Set.of("write", "upload", "createExclusive", "delete", "lease").contains(operation);
    }

    /** Leases are always granted, as if every other holder's had lapsed. */
    public static Environment watch(Environment environment, Watcher watcher) {
        return environment.withStorage((address, base) -> {
            Location real = environment.storage().resolve(address, base);
            return new Location(new WatchedStorage(real.storage(), watcher), real.key());
        });
    }

    private <T> T call(String operation, String key, Supplier<T> call) {
        AtomicReference<T> result = new AtomicReference<>();
        watcher.on(operation, key, () -> result.set(call.get()));
        return result.get();
    }

    @Override
    public String uri(String key) {
        return real.uri(key);
    }

    @Override
    public Optional<InputStream> open(String key) {
        return call("open", key, () -> new Location(real, key).read().map(ByteArrayInputStream::new));
    }

    @Override
    public Optional<StoredObject> stat(String key) {
        return call("stat", key, () -> real.stat(key));
    }

    @Override
    public void write(String key, byte[] content) {
        watcher.on("write", key, () -> real.write(key, content));
    }

    @Override
    public void upload(String key, Path file) {
        watcher.on("upload", key, () -> real.upload(key, file));
    }

    @Override
    public boolean createExclusive(String key, byte[] content) {
        return call("createExclusive", key, () -> real.createExclusive(key, content));
    }

    @Override
    public Listing.Page list(Listing.Scope scope, @Nullable String cursor, int limit) {
        return call("list", scope.folder(), () -> real.list(scope, cursor, limit));
    }

    @Override
    public void delete(String key) {
        watcher.on("delete", key, () -> real.delete(key));
    }

    @Override
    public Optional<Lease> tryLease(String key) {
        return call("lease", key, () -> Optional.of(() -> {}));
    }
}
