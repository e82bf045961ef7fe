package io.silt.internal.operator.ordered;

import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.OperatorState;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The history for frames that reach back some time, or not at all. The watermark evicts it. */
final class RecentRows implements History {
    private final OrderedSpec spec;
    private final long reach;
    private final StateTable recent;

    RecentRows(OrderedSpec spec, long reach, String noRows) {
        this.spec = spec;
        this.reach = reach;
        this.recent = new StateTable("recent", kept(noRows), true, UnaryOperator.identity());
    }

    private String kept(String rows) {
        return "SELECT %s, %s + %s AS %s FROM (%s)"
                .formatted(spec.remembered(), OrderedSpec.TIME, lifetime(), StateTable.EXPIRES, rows);
    }

    private long lifetime() {
        return spec.delay() + reach;
    }

    @Override
    public List<OperatorState> state() {
        return reach == 0 ? List.of() : List.of(new OperatorState(recent, OperatorState.Role.MEMORY, lifetime()));
    }

    @Override
    public Optional<String> recall(String due, BatchContext batch) {
        return reach == 0
                ? Optional.empty()
                : Optional.of("SELECT %s, true AS %s FROM (%s)"
                        .formatted(
                                spec.remembered(),
                                PAST,
                                spec.withKeysOf(batch.state().rows(recent), due)));
    }

    @Override
    public String result(WindowCall call) {
        return call.over(spec.partition());
    }

    @Override
    public void remember(String rows, BatchContext batch) {
        if (reach > 0) {
            batch.state().add(recent, kept("FROM (" + rows + ") WHERE NOT " + PAST));
        }
    }
}
