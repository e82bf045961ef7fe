package io.silt.internal.execution;

import io.silt.SiltException;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Memory;
import io.silt.internal.util.Micros;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BooleanSupplier;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Retries a table's batch that runs out of memory with half as many events, and lets later batches grow back. The last
 * try takes one event, while no other table runs.
 */
public final class BatchSizer {
    private static final Logger LOG = LoggerFactory.getLogger(BatchSizer.class);

    private static final long UNRESTRICTED = 1 << 20;
    private static final int BATCHES_BEFORE_DOUBLING = 4;
    private static final int LONGEST_WAIT_SECONDS = 60;
    // For the whole process, since all its pipelines share the heap.
    private static final ReadWriteLock BATCHES = new ReentrantReadWriteLock();

    /** Unwinds a batch, which frees all that it holds. */
    private static final class Retry extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private final MicroBatchExecution.Query query;
    private long maxRows = UNRESTRICTED;
    private int batchesAtThisSize;
    private boolean lastTry;

    public BatchSizer(MicroBatchExecution.Query query) {
        this.query = query;
    }

    /** Runs a step that calls {@link #read} and {@link #prepare}, as often as those ask for it. */
    public synchronized boolean retrying(BooleanSupplier step) {
        lastTry = false;
        while (true) {
            Lock turn = takeTurn();
            try {
                return step.getAsBoolean();
            } catch (Retry e) {
                LOG.info(
                        "{} ran out of memory, and tries again with {} rows",
                        query.spec().name(),
                        maxRows);
            } finally {
                turn.unlock();
            }
        }
    }

    private Lock takeTurn() {
        if (!lastTry) {
            BATCHES.readLock().lock();
            return BATCHES.readLock();
        }
        try {
            // Not for ever, since the other tables wait behind this one.
            if (BATCHES.writeLock().tryLock(LONGEST_WAIT_SECONDS, TimeUnit.SECONDS)) {
                return BATCHES.writeLock();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new SiltException("Out of memory beside the long batch of another table. " + Memory.DUCKDB.remedy());
    }

    /** Reads the inputs, given the most rows that each may bring. */
    public <T> T read(LongFunction<T> inputs) {
        long most = maxRows;
        return halvingOnFailure(most, () -> inputs.apply(most == UNRESTRICTED ? Long.MAX_VALUE : most));
    }

    MicroBatchExecution.Prepared prepare(MicroBatchExecution batch, Map<String, Source.Batch> inputs) {
        long rows = inputs.values().stream().mapToLong(Source.Batch::count).sum();
        return halvingOnFailure(Math.min(rows, maxRows), () -> {
            Map<String, Set<Long>> tooLarge = lastTry ? new OversizedEventSearch(query).findTooLarge(inputs) : Map.of();
            MicroBatchExecution.Prepared prepared = batch.quarantining(tooLarge).prepare(inputs, Micros.NEVER);
            if (!tooLarge.isEmpty()) {
                resize(UNRESTRICTED);
            } else if (++batchesAtThisSize >= BATCHES_BEFORE_DOUBLING) {
                resize(Math.min(UNRESTRICTED, 2 * maxRows));
            }
            return prepared;
        });
    }

    private <T> T halvingOnFailure(long rows, Supplier<T> work) {
        try {
            return work.get();
        } catch (RuntimeException | OutOfMemoryError e) {
            Memory exhausted = Memory.exhaustedBy(e).orElse(null);
            if (exhausted == null) {
                throw e;
            }
            if (lastTry) {
                throw new SiltException(
                        "Out of memory even with one event a batch, so smaller batches cannot help. %s What was committed is safe."
                                .formatted(exhausted.remedy()),
                        e);
            }
            lastTry = rows <= 1;
            resize(Math.max(1, rows / 2));
            throw new Retry();
        }
    }

    private void resize(long rows) {
        maxRows = rows;
        batchesAtThisSize = 0;
    }
}
