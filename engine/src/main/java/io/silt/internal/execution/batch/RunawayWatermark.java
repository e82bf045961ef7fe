package io.silt.internal.execution.batch;

import static java.util.Objects.requireNonNull;

import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.WatermarkState;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.operator.OperatorState;
import io.silt.internal.pipeline.step.WatermarkSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.QueryPlan;
import io.silt.internal.util.Clocks;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Finds how far a watermark can come back once it has followed a clock that ran ahead. That is to where the last of the
 * state had expired: a silence that ended there would have left the same table and the same state.
 */
public record RunawayWatermark(QueryPlan plan) {
    public RunawayWatermark(PlannedTable.Writer table) {
        this(requireNonNull(table.plan()));
    }

    private static boolean isAhead(long time, Instant now) {
        return time != Micros.NEVER && Clocks.isInFuture(Micros.toInstant(time), now);
    }

    /** Says so if the watermark is further ahead than any row could have taken it. */
    public Optional<String> warning(WatermarkState watermarkState, Instant now) {
        return plan.watermarks().values().stream()
                .map(WatermarkSpec::maxFuture)
                .max(Duration::compareTo)
                .filter(maxFuture -> isAhead(Micros.minus(watermarkState.watermark(), Micros.of(maxFuture)), now))
                .map(any ->
                        "Its watermark has followed a wrong clock to %s, so new rows can be late. Set the clock right, and take them in with silt refresh."
                                .formatted(Micros.toInstant(watermarkState.watermark())));
    }

    /** Empty unless the watermark is ahead of the clock, and can come back. */
    OptionalLong earliestSafe(BatchRecord record, DeltaTable table, Instant now) {
        long watermark = record.watermarkState().watermark();
        // Expired rows stay in a file until its last one is, and would come back to life.
        if (!isAhead(watermark, now)
                || record.state().values().stream()
                        .flatMap(List::stream)
                        .anyMatch(file -> file.firstExpires() <= watermark)) {
            return OptionalLong.empty();
        }
        return record.watermarkState().greatest().values().stream()
                .flatMap(bySource -> bySource.values().stream())
                .max(Long::compare)
                .stream()
                .mapToLong(greatest ->
                        Math.max(greatest + stateLifetime(), record.query().since()))
                .filter(safe -> safe < watermark)
                .map(safe -> Math.max(safe, pastWritten(table)))
                .filter(safe -> safe < watermark)
                .findFirst();
    }

    /** How far past a row's time the watermark must be for nothing to remember the row. */
    private long stateLifetime() {
        return plan.state().stream().mapToLong(OperatorState::lifetime).max().orElse(0);
    }

    /** Replayed rows do not count towards the greatest event time, but they are in the table. */
    private long pastWritten(DeltaTable table) {
        return plan.rebuildRange().stream()
                .flatMapToLong(range -> table.log().latest().files().stream()
                        .mapToLong(file -> file.timeRange(range.column()).max())
                        .filter(time -> time != Long.MAX_VALUE)
                        .map(time -> time + (range.window() == null ? stateLifetime() : plan.watermarkLag())))
                .max()
                .orElse(Micros.NEVER);
    }
}
