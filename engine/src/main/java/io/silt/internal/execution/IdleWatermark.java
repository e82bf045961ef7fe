package io.silt.internal.execution;

import static java.util.Objects.requireNonNull;

import io.silt.OutputMode;
import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.util.Cooldown;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** Decides when the watermark of a drained query follows the clock, so that its last windows close. */
final class IdleWatermark {
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

    private final @Nullable Duration idle;
    private final Cooldown lastLook;

    IdleWatermark(TableSpec spec, QueryPlan plan) {
        this.idle = plan.watermarks().values().stream()
                .map(WatermarkSpec::idle)
                .filter(Objects::nonNull)
                .max(Duration::compareTo)
                .filter(any -> spec.mode() != OutputMode.COMPLETE
                        || !spec.steps().dedup().isEmpty()
                        || spec.steps().join() != null)
                .orElse(null);
        this.lastLook = new Cooldown(idle == null ? LONGEST_PAUSE : ObjectUtils.min(idle.dividedBy(4), LONGEST_PAUSE));
    }

    /** Whether it is time to ask the sources again. With nothing in the state, nothing waits for the watermark. */
    boolean isWorthALook(BatchRecord record, Instant now) {
        return idle != null && record.operatorRows() > 0 && lastLook.isOver(now);
    }

    void lookedAt(Instant now) {
        lastLook.start(now);
    }

    boolean hasLasted(long drainedSince, Instant now) {
        return Micros.of(now) - drainedSince >= Micros.of(requireNonNull(idle));
    }
}
