package io.silt.internal.operator;

import io.silt.internal.checkpoint.StateTable;
import java.util.List;
import java.util.Map;

/**
 * One table of an operator's state, and what its rows mean.
 *
 * @param lifetime how far past a row's event time the watermark must be for the row to be forgotten, in microseconds; 0
 *     if the watermark has no bearing on that
 * @param keys for {@link Role#WRITTEN_OUTPUT}, the table's columns that match its rows with these
 * @param names by a column of the table, the columns of the operator's state that have its values; empty where the names
 *     are the same
 */
public record OperatorState(
        StateTable table, Role role, long lifetime, List<String> keys, Map<String, List<String>> names) {
    /** How the rows relate to the query's output. */
    public enum Role {
        /** They only decide what becomes of later rows. */
        MEMORY,
        /** They are output that waits for the watermark. */
        PENDING_OUTPUT,
        /** They are output that is in the table, and is written again when it changes. */
        WRITTEN_OUTPUT
    }

    public OperatorState(StateTable table, Role role, long lifetime) {
        this(table, role, lifetime, List.of(), Map.of());
    }
}
