package io.silt.internal.execution.batch;

import static java.util.Objects.requireNonNull;

import io.silt.OutputMode;
import io.silt.SiltException;
import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.checkpoint.WatermarkState;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.storage.StorageException;
import io.silt.internal.util.Clocks;
import io.silt.internal.util.Cooldown;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets the watermark of a query whose input stays drained follow the clock, so that its last windows close. */
public final class IdleWatermark {
    private static final Logger LOG = LoggerFactory.getLogger(IdleWatermark.class);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

    private final RunningQuery query;
    private final BatchCommitter committer;
    private final @Nullable Duration idle;
    private final Cooldown lastLook;

    public IdleWatermark(RunningQuery query, BatchCommitter committer) {
        this.query = query;
        this.committer = committer;
        this.idle = query.plan().watermarks().values().stream()
                .map(WatermarkSpec::idle)
                .filter(Objects::nonNull)
                .max(Duration::compareTo)
                .filter(any -> query.spec().mode() != OutputMode.COMPLETE
                        || query.plan().stateTables().stream().anyMatch(StateTable::expires))
                .orElse(null);
        this.lastLook = new Cooldown(idle == null ? LONGEST_PAUSE : ObjectUtils.min(idle.dividedBy(4), LONGEST_PAUSE));
    }

    /** Whether the watermark has yet to follow the clock. With nothing in the state, nothing waits for it. */
    public boolean isAwaited(BatchRecord record) {
        return idle != null && record.operatorRows() > 0;
    }

    /** Whether it is time to ask the sources again. */
    public boolean isWorthALook(BatchRecord record, Instant now) {
        return isAwaited(record) && lastLook.isOver(now);
    }

    /**
     * Asks whether the input is drained, and records in the checkpoint since when it has been.
     *
     * @return the time that the watermark may follow, once that has lasted for the whole of {@code idle}
     */
    public Optional<Instant> observe(BatchRecord record, BooleanSupplier upstreamIsDrained, Instant now) {
        lastLook.start(now);
        boolean drained = isDrained(record, upstreamIsDrained, now);
        Long noted = record.watermarkState().drainedSince();
        Long since = noted == null || Clocks.isInFuture(Micros.toInstant(noted), now) ? null : noted;
        if (drained ? since == null : noted != null) {
            WatermarkState changed = record.watermarkState().drainedSince(drained ? Micros.of(now) : null);
            committer.commitAndPublish(record, record.next(now, record.positions(), changed, record.state()));
        }
        if (!drained || since == null || !hasLasted(since, now)) {
            return Optional.empty();
        }
        return Optional.of(query.checkpoint().confirm(now)).filter(confirmed -> hasLasted(since, confirmed));
    }

    private boolean isDrained(BatchRecord record, BooleanSupplier upstreamIsDrained, Instant now) {
        try {
            // From the source down: whatever passed a table before it was asked shows up in the next.
            return upstreamIsDrained.getAsBoolean() && query.hasRead(Optional.of(record), now);
        } catch (StorageException e) {
            throw e;
        } catch (SiltException e) {
            LOG.warn(
                    "{}: the watermark waits, since the source cannot confirm that it is idle: {}",
                    query.spec().name(),
                    e.getMessage());
            return false;
        }
    }

    private boolean hasLasted(long drainedSince, Instant now) {
        return Micros.of(now) - drainedSince >= Micros.of(requireNonNull(idle));
    }
}
