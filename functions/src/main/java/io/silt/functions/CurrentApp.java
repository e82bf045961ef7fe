package io.silt.functions;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Opens the app on first use, and again once its pipeline is outdated. Thread-safe. */
final class CurrentApp {
    private final Supplier<App> opener;
    private @Nullable App current;

    CurrentApp(Supplier<App> opener) {
        this.opener = opener;
    }

    /**
     * The app, for the caller to close. This never waits for the invocations that still use an outdated one. A failure
     * to open is not remembered, so the next invocation tries again.
     */
    synchronized App get() {
        App app = current;
        if (app != null && app.pipeline().isOutdated()) {
            current = null;
            app.retire();
        }
        if (current == null) {
            current = opener.get();
        }
        return current.use();
    }
}
