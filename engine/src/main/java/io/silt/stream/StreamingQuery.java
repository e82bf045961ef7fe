package io.silt.stream;

import static java.util.Objects.requireNonNull;

import io.silt.SiltException;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.util.Durations;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.LoggerFactory;

/** A query that runs on a thread of its own. Thread-safe. */
public final class StreamingQuery implements AutoCloseable {
    private final String name;
    private final PipelineRuntime pipeline;
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private final Object open = new Object();
    private volatile boolean stopping;
    private boolean closed;

    private StreamingQuery(String name, PipelineRuntime pipeline) {
        this.name = name;
        this.pipeline = pipeline;
    }

    static StreamingQuery start(String name, PipelineRuntime pipeline, boolean rebuild) {
        StreamingQuery query = new StreamingQuery(name, pipeline);
        try {
            if (rebuild) {
                pipeline.admin().restartTable(name);
            }
        } catch (RuntimeException e) {
            pipeline.close();
            throw e;
        }
        new Thread(query::run, "silt-" + name).start();
        return query;
    }

    private void run() {
        try {
            try {
                pipeline.executor().runTable(name, () -> stopping);
            } finally {
                synchronized (open) {
                    closed = true;
                    pipeline.close();
                }
            }
            ended.complete(true);
        } catch (RuntimeException | Error e) {
            LoggerFactory.getLogger(StreamingQuery.class).error("A query has failed: {}", e.getMessage());
            ended.completeExceptionally(e);
        }
    }

    public String name() {
        return name;
    }

    public boolean isActive() {
        return !ended.isDone();
    }

    /** Returns once everything that the source holds now is written, without waiting for the trigger. */
    public void processAllAvailable() {
        synchronized (open) {
            if (!closed) {
                pipeline.executor().catchUpTable(name, () -> stopping);
                return;
            }
        }
        awaitTermination();
    }

    /** Waits for the query to end, and throws what ended it if it failed. */
    public void awaitTermination() {
        awaitTermination(Durations.LONGEST);
    }

    /** Like {@link #awaitTermination()}; false if the query is still running after the timeout. */
    public boolean awaitTermination(Duration timeout) {
        try {
            return ended.get(TimeUnit.MILLISECONDS.convert(timeout), TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            return false;
        } catch (ExecutionException e) {
            throw new SiltException(String.valueOf(requireNonNull(e.getCause()).getMessage()), e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SiltException("Interrupted while waiting for " + name + ".", e);
        }
    }

    /** Stops after the batch in hand, and waits for that. Not to be called from the query's own {@code foreachBatch}. */
    public void stop() {
        stopping = true;
        ended.exceptionally(failure -> true).join();
    }

    @Override
    public void close() {
        stop();
    }
}
