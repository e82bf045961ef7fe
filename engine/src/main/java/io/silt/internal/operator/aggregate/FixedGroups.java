package io.silt.internal.operator.aggregate;

import io.silt.OutputMode;
import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Groups that a row belongs to for good: by keys alone, or by keys and windows. */
final class FixedGroups implements Grouping {
    private final AggregateOperator.Plan plan;
    private final @Nullable FixedWindows window;
    private final boolean expires;
    private final List<String> stateKeys;
    private final StateTable groups;

    FixedGroups(AggregateOperator.Plan plan, @Nullable FixedWindows window) {
        this.plan = plan;
        this.window = window;
        this.expires = window != null && plan.mode() != OutputMode.COMPLETE;
        List<String> keys = Stream.concat(
                        plan.keys().stream(), expires ? Stream.of(StateTable.EXPIRES) : Stream.empty())
                .toList();
        this.stateKeys = keys;
        this.groups = new StateTable(
                        STATE,
                        "FROM (" + plan.aggregates().prepare(windowed(plan.noRows(), Micros.NEVER), keys, 0)
                                + ") WHERE false",
                        expires,
                        state -> plan.aggregates().fold(state, keys))
                .upgradedBy(plan.aggregates()::upgrade);
    }

    @Override
    public StateTable state() {
        return groups;
    }

    private String windowed(String rows, long watermark) {
        if (window == null) {
            return rows;
        }
        return "SELECT *, %s + %s AS %s FROM (%s)%s"
                .formatted(
                        FixedWindows.END_MICROS,
                        plan.lag(),
                        StateTable.EXPIRES,
                        window.assign(rows),
                        expires && watermark != Micros.NEVER ? " WHERE " + StateTable.EXPIRES + " > " + watermark : "");
    }

    @Override
    public Groups apply(String rows, BatchContext batch, OperatorContext context) {
        String timely = window == null || !expires
                ? rows
                : plan.eventTime().withoutLate(rows, window.lastEnd() + " + " + plan.lag(), batch.watermark(), context);
        String added = plan.toState(
                        timely,
                        some -> windowed(some, batch.watermark()),
                        some -> plan.aggregates().prepare(some, stateKeys, batch.number()),
                        context)
                .query();
        batch.state().add(groups, added);
        String all = "(" + batch.state().rows(groups) + ") UNION ALL BY NAME (" + added + ")";
        String closed = "FROM (" + all + ") WHERE " + StateTable.EXPIRES + " <= " + batch.newWatermark();
        // Without keys there is one group, which SQL would also give for no rows at all.
        return switch (plan.keys().isEmpty() ? OutputMode.COMPLETE : plan.mode()) {
            case APPEND ->
                new Groups(
                        closed,
                        closed,
                        !batch.state().mayExpire(groups, batch.newWatermark())
                                && context.session()
                                        .number("SELECT 1 FROM (%s) WHERE %s <= %s LIMIT 1"
                                                .formatted(added, StateTable.EXPIRES, batch.newWatermark()))
                                        .isEmpty());
            case UPDATE ->
                new Groups(
                        "FROM (" + all + ") state SEMI JOIN (" + added + ") changed ON "
                                + Sql.sameKeys("state", "changed", plan.keys()),
                        added);
            case COMPLETE -> new Groups(all, added);
        };
    }
}
