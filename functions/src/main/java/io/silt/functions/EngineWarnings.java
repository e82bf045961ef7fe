package io.silt.functions;

import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Takes the engine's warnings and errors off standard error, which no alert reads, and into the invocations' log. */
final class EngineWarnings extends Handler {
    // Held here, since a logger that nothing refers to is collected together with its handlers.
    private static final Logger ENGINE = Logger.getLogger("io.silt");

    private EngineWarnings() {}

    static void redirect() {
        ENGINE.addHandler(new EngineWarnings());
        ENGINE.setLevel(Level.WARNING);
        ENGINE.setUseParentHandlers(false);
    }

    @Override
    public void publish(LogRecord line) {
        Throwable cause = line.getThrown();
        InvocationLog.trouble(line.getLevel(), line.getMessage() + (cause == null ? "" : ": " + cause));
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
