package io.silt.internal.execution.batch;

import io.silt.SiltException;
import io.silt.internal.operator.errors.TooManyFailingRows;
import io.silt.internal.sql.Memory;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Retries a table's batch that runs out of memory with half as many events, and lets later batches grow back. The last
 * try takes one event, while no other table runs.
 */
final class BatchSizer {
    private static final Logger LOG = LoggerFactory.getLogger(BatchSizer.class);

    private static final long UNRESTRICTED = 1 << 20;
    private static final int BATCHES_BEFORE_DOUBLING = 4;
    private static final int LONGEST_WAIT_SECONDS = 60;
    // For the whole process, since all its pipelines share the heap.
    private static final ReadWriteLock BATCHES = new ReentrantReadWriteLock();

    private final RunningQuery query;
    private long maxRows = UNRESTRICTED;
    private int batchesAtThisSize;
    private boolean lastTry;
    private boolean foundTooLarge;
    // Of the batch that is being read or computed. Otherwise there is none that could be smaller.
    private OptionalLong rowsInHand = OptionalLong.empty();

    BatchSizer(RunningQuery query) {
        this.query = query;
    }

    /** Does work whose batch calls {@link #read}, {@link #admit} and {@link #batchFitted}, until that batch fits. */
    synchronized <T> T retrying(Supplier<T> work) {
        lastTry = false;
        while (true) {
            rowsInHand = OptionalLong.empty();
            Lock turn = takeTurn();
            try {
                return work.get();
            } catch (TooManyFailingRows e) {
                resize(Math.min(TooManyFailingRows.LIMIT, rowsInHand.orElseThrow() / 2));
            } catch (RuntimeException | OutOfMemoryError e) {
                Optional<Memory> exhausted = Memory.exhaustedBy(e);
                if (exhausted.isEmpty() || rowsInHand.isEmpty()) {
                    throw e;
                }
                halve(exhausted.get(), e);
            } finally {
                turn.unlock();
            }
        }
    }

    private void halve(Memory exhausted, Throwable failure) {
        if (lastTry) {
            throw new SiltException(
                    "Out of memory even with one event a batch, so smaller batches cannot help. %s What was committed is safe."
                            .formatted(exhausted.remedy()),
                    failure);
        }
        lastTry = rowsInHand.orElseThrow() <= 1;
        resize(Math.max(1, rowsInHand.orElseThrow() / 2));
        LOG.info(
                "{} ran out of memory, and tries again with {} rows",
                query.spec().name(),
                maxRows);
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
    <T> T read(LongFunction<T> inputs) {
        rowsInHand = OptionalLong.of(maxRows);
        T read = inputs.apply(maxRows == UNRESTRICTED ? Long.MAX_VALUE : maxRows);
        rowsInHand = OptionalLong.empty();
        return read;
    }

    /** Notes what was read. On the last try, returns the ids of the rows that are too large by themselves, by input. */
    Map<String, Set<Long>> admit(BatchInput input) {
        if (!input.batches().isEmpty()) {
            rowsInHand = OptionalLong.of(Math.min(input.rows(), maxRows));
        }
        Map<String, Set<Long>> tooLarge =
                lastTry ? new OversizedEventSearch(query).findTooLarge(input.batches()) : Map.of();
        foundTooLarge = !tooLarge.isEmpty();
        return tooLarge;
    }

    boolean mayShrink() {
        return rowsInHand.orElse(0) > 1;
    }

    void batchFitted() {
        if (foundTooLarge) {
            resize(UNRESTRICTED);
        } else if (rowsInHand.isPresent() && ++batchesAtThisSize >= BATCHES_BEFORE_DOUBLING) {
            resize(Math.min(UNRESTRICTED, 2 * maxRows));
        }
        rowsInHand = OptionalLong.empty();
    }

    private void resize(long rows) {
        maxRows = rows;
        batchesAtThisSize = 0;
    }
}
