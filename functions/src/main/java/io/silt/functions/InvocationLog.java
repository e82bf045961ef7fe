package io.silt.functions;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.microsoft.azure.functions.ExecutionContext;
import io.silt.SiltException;
import io.silt.stream.StreamingQueryProgress;
import io.silt.stream.TableStatus;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Writes structured lines to the log of the invocation that this thread is running. */
final class InvocationLog implements AutoCloseable {
    private static final int MAX_WAITING = 100;

    private record Line(Level level, String json) {
        static Line of(Level level, String message) {
            String event = level.equals(Level.SEVERE) ? "silt.failure" : "silt.warning";
            return new Line(
                    level,
                    JsonNodeFactory.instance
                            .objectNode()
                            .put("event", event)
                            .put("message", withoutSecrets(message))
                            .toString());
        }

        void writeTo(Logger logger) {
            if (level.equals(Level.SEVERE)) {
                logger.severe(json);
            } else {
                logger.warning(json);
            }
        }
    }

    private static final ThreadLocal<@Nullable InvocationLog> CURRENT = new InheritableThreadLocal<>();
    // Both are guarded by the class.
    private static final Deque<InvocationLog> RUNNING = new ArrayDeque<>();
    private static final List<Line> WAITING = new ArrayList<>();

    static {
        EngineWarnings.redirect();
    }

    private final Logger logger;

    InvocationLog(ExecutionContext context) {
        this.logger = context.getLogger();
        CURRENT.set(this);
        synchronized (InvocationLog.class) {
            RUNNING.add(this);
            WAITING.forEach(line -> line.writeTo(logger));
            WAITING.clear();
        }
    }

    /** A pool's thread can outlive the invocation that started it, and then borrows the log of another. */
    private static synchronized Optional<Logger> current() {
        return Optional.ofNullable(CURRENT.get())
                .filter(RUNNING::contains)
                .or(() -> Optional.ofNullable(RUNNING.peekLast()))
                .map(log -> log.logger);
    }

    static void progress(StreamingQueryProgress batch) {
        current().ifPresent(logger -> logger.info(batch.json()));
    }

    /** Logs a warning or an error from any thread. Between invocations, it waits for the next. */
    static synchronized void trouble(Level level, String message) {
        Line line = Line.of(level, message);
        Optional<Logger> logger = current();
        if (logger.isPresent()) {
            line.writeTo(logger.get());
        } else if (WAITING.size() < MAX_WAITING) {
            WAITING.add(line);
        }
    }

    void status(TableStatus table) {
        logger.info(table.json());
    }

    /** Shows the alerts that the timer still runs. */
    void nothingDue() {
        logger.info("{\"event\":\"silt.status\",\"due\":false}");
    }

    /** Runs work whose failure fails the invocation. */
    <T> T failing(Supplier<T> work) {
        try {
            return work.get();
        } catch (RuntimeException e) {
            // Without its causes, which the host would log as they are.
            throw new SiltException(failure(e));
        }
    }

    private String failure(Throwable e) {
        String message = withoutSecrets(e instanceof SiltException ? String.valueOf(e.getMessage()) : e.toString());
        Line.of(Level.SEVERE, message).writeTo(logger);
        return message;
    }

    // A SiltException hides the keys in its message.
    private static String withoutSecrets(String message) {
        return String.valueOf(new SiltException(message).getMessage());
    }

    @Override
    public void close() {
        CURRENT.remove();
        synchronized (InvocationLog.class) {
            RUNNING.remove(this);
        }
    }
}
