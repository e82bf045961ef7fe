package io.silt.internal.execution;

import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.scheduler.Scheduler;
import io.silt.internal.storage.Lease;
import java.time.Duration;
import java.util.Optional;

/** A table as the {@link Scheduler} runs it, on one thread at a time. The stages after it may ask it questions meanwhile. */
public interface TableRunner extends AutoCloseable {
    PlannedTable.Writer definition();

    TableOwnership ownership();

    /** Whether the storage has the table. Fails, without writing, if it could not be continued. */
    boolean verifyStored();

    default String name() {
        return definition().spec().name();
    }

    default TriggerSpec trigger() {
        return definition().spec().output().trigger();
    }

    /** The least time from the start of one run to the next that the source tolerates. */
    default Duration pace() {
        return Duration.ZERO;
    }

    /** Whether a run could do anything. This is cheap, and errs towards yes. */
    boolean mayHaveWork();

    /** Whether the trigger's time has come. */
    boolean isDue();

    /** The lease that keeps two processes from doing the same work; empty while another has it. */
    Optional<Lease> tryLease();

    /** Whether it must never run beside another process, since user code or a hub would get a batch from both. */
    default boolean needsLease() {
        return definition().spec().output().writer() != null
                || definition().spec().output().publish() != null;
    }

    /** The name of a lookup that has input but has yet to take in any, if there is one. */
    default Optional<String> emptyLookup() {
        return Optional.empty();
    }

    /** Whether it has taken in some of its input, or has none. */
    boolean hasStarted();

    /** Starts a run. */
    void begin();

    /** Lets the run read no further than the input reaches now. */
    void fixEnd();

    /** Commits one bounded batch; false if there was nothing to do. */
    boolean runBatch();

    /** How many rows the last batch took in. */
    long lastBatchRows();

    /** Ends a run. A scheduled one that is not complete goes on at the next chance. */
    void end(boolean complete);

    /** Whether the table holds everything that its sources have, with nothing kept back. */
    boolean isDrained();

    @Override
    void close();
}
