package io.silt.internal.query.graph;

import static java.util.Objects.requireNonNull;

import io.silt.internal.operator.EventTime;
import io.silt.internal.operator.OperatorInput;
import io.silt.internal.operator.RowStream;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stream as it enters the graph. Late rows are left out here, so that no row counts in one step and is late in
 * another, and no step after it ever meets one.
 */
public final class InputNode implements Node {
    private final @Nullable String side;
    private final RowStream rows;
    private boolean admitsLate;
    private boolean isShared;

    /** {@code side} is the name of a side input, or null for the table's {@code from}. */
    public InputNode(@Nullable String side, RowStream rows) {
        this.side = side;
        this.rows = rows;
    }

    /** Says that no step minds a late row, or that the only one that does rejects it itself. */
    public void admitLate() {
        admitsLate = true;
    }

    /** Says that several steps read it. A row that one rejects cannot be replayed, since the others have taken it. */
    public void share() {
        isShared = true;
    }

    @Override
    public RowStream rows() {
        return rows;
    }

    @Override
    public OperatorInput evaluate(GraphRun run) {
        OperatorInput given = side == null
                ? run.input()
                : requireNonNull(run.input().sideInputs().get(side));
        EventTime time = rows.eventTime();
        String timely = time == null || admitsLate || given.isEmpty()
                ? given.rows()
                : time.withoutLate(given.rows(), time.micros(), run.batch().watermark(), given.context());
        return new OperatorInput(
                timely, isShared ? given.context().derived(rows.schema()) : given.context(), given.isEmpty(), Map.of());
    }
}
