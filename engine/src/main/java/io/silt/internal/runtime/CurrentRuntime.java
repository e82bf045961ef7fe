package io.silt.internal.runtime;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps a pipeline open in a long-lived process, and opens it again once it is outdated. Thread-safe. */
public final class CurrentRuntime implements AutoCloseable {
    private final Supplier<PipelineRuntime> opener;
    private Shared.@Nullable Use<PipelineRuntime> held;
    private boolean closed;

    public CurrentRuntime(Supplier<PipelineRuntime> opener) {
        this.opener = opener;
    }

    /**
     * Starts a use, for the caller to close. This never waits for those who still use an outdated runtime, which is
     * closed after the last of them. A failure to open is not remembered, so the next call tries again.
     */
    public synchronized Shared.Use<PipelineRuntime> use() {
        if (closed) {
            throw new IllegalStateException("The pipeline is closed.");
        }
        if (held != null && held.get().isOutdated()) {
            release();
        }
        if (held == null) {
            held = new Shared<>(opener, PipelineRuntime::close).use();
        }
        return held.another();
    }

    private void release() {
        Shared.Use<PipelineRuntime> last = held;
        held = null;
        if (last != null) {
            last.close();
        }
    }

    /** Refuses new uses. The runtime is closed once those in progress have ended. */
    @Override
    public synchronized void close() {
        closed = true;
        release();
    }
}
