package io.silt.internal.runtime;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A resource that is opened for its first user and closed after its last. A later user opens a new one. Thread-safe. */
public final class Shared<T> {
    /** Keeps the resource open until this is closed. */
    public static final class Use<T> implements AutoCloseable {
        private final Shared<T> shared;
        private final T resource;
        private final AtomicBoolean ended = new AtomicBoolean();

        private Use(Shared<T> shared, T resource) {
            this.shared = shared;
            this.resource = resource;
        }

        public T get() {
            return resource;
        }

        Use<T> another() {
            return shared.use();
        }

        @Override
        public void close() {
            if (ended.compareAndSet(false, true)) {
                shared.release(resource);
            }
        }
    }

    private final Supplier<T> opener;
    private final Consumer<T> closer;
    private @Nullable T open;
    private int users;

    Shared(Supplier<T> opener, Consumer<T> closer) {
        this.opener = opener;
        this.closer = closer;
    }

    synchronized Use<T> use() {
        if (open == null) {
            open = opener.get();
        }
        users++;
        return new Use<>(this, open);
    }

    private synchronized void release(T resource) {
        users--;
        if (users == 0) {
            open = null;
            closer.accept(resource);
        }
    }
}
