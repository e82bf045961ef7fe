package io.silt.internal.operator.ordered;

import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.OperatorState;
import java.util.List;
import java.util.Optional;

/** What the rows that have been written leave for the window functions of later rows. */
interface History {
    /** The column that is true for a row of the history. */
    String PAST = "_silt_past";

    List<OperatorState> state();

    /** A query for the history that some rows need, in which {@link #PAST} is true. */
    Optional<String> recall(String due, BatchContext batch);

    /** Adds to the history and the new rows what the calls need beside them. */
    default String prepare(String rows) {
        return rows;
    }

    /** A call's result, as SQL over the prepared rows. */
    String result(WindowCall call);

    /** {@code rows} are the history that was recalled, and the rows that the batch writes. */
    void remember(String rows, BatchContext batch);
}
