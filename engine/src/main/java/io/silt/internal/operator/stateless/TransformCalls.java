package io.silt.internal.operator.stateless;

import io.silt.Row;
import io.silt.SiltException;
import io.silt.Transform;
import io.silt.internal.operator.errors.UserFailures;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Calls a user's transform, and tells the rows that make it throw from a transform that is out of order. */
final class TransformCalls {
    /** Either the transform's result for a row, or why there is none. */
    record Outcome(@Nullable Row result, @Nullable String failure) {}

    private final Transform transform;
    // The last row that it took, if any. It should take that one again.
    private List<Row> knownGood = List.of();

    TransformCalls(Transform transform) {
        this.transform = transform;
    }

    /** An outcome for each row, in order. */
    List<Outcome> apply(List<Row> rows) {
        List<Outcome> outcomes = byHalves(rows);
        if (knownGood.isEmpty()) {
            // It has taken no row yet, so only a call without any can show that the rows are not to blame.
            thrownFor(List.of())
                    .filter(thrown -> failure(thrown).equals(outcomes.get(0).failure()))
                    .ifPresent(this::stop);
        }
        return outcomes;
    }

    private List<Outcome> byHalves(List<Row> rows) {
        List<Row> results;
        try {
            results = transform.apply(List.copyOf(rows));
        } catch (RuntimeException | AssertionError | StackOverflowError thrown) {
            if (UserFailures.isOfNetwork(thrown)) {
                stop(thrown);
            }
            if (rows.size() > 1) {
                int half = rows.size() / 2;
                return Stream.concat(
                                byHalves(rows.subList(0, half)).stream(),
                                byHalves(rows.subList(half, rows.size())).stream())
                        .toList();
            }
            if (!knownGood.isEmpty()) {
                thrownFor(knownGood).ifPresent(this::stop);
            }
            return List.of(new Outcome(null, failure(thrown)));
        }
        if (results.size() != rows.size()) {
            throw new SiltException(
                    "The transform %s returned %s rows for %s. It must return one for each; filter with 'sql' or 'expect'."
                            .formatted(name(), results.size(), rows.size()));
        }
        knownGood = List.of(rows.get(rows.size() - 1));
        return results.stream().map(row -> new Outcome(row, null)).toList();
    }

    private Optional<Throwable> thrownFor(List<Row> rows) {
        return UserFailures.thrownBy(() -> transform.apply(rows));
    }

    private String failure(Throwable thrown) {
        return UserFailures.detail("transform: " + name(), thrown);
    }

    private void stop(Throwable thrown) {
        throw UserFailures.stop("transform " + name(), thrown);
    }

    private String name() {
        return transform.getClass().getName();
    }
}
