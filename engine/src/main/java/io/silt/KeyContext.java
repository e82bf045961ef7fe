package io.silt;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What a {@link KeyedProcessor} knows and can do for one key, during one call. A key without a state and timers takes no
 * room.
 *
 * <p>A row that is given to it may lack declared columns, which are then null. Its values are converted to the declared
 * types; one that does not fit, or a column that is not declared, is an {@link IllegalArgumentException}.
 */
public interface KeyContext {
    Row key();

    /** The event time of the row or the timer at hand. */
    Instant time();

    Optional<Row> state();

    void setState(Row state);

    void clearState();

    /** The key's timers, earliest first. */
    List<Instant> timers();

    /** Sets a timer, unless the key has one for that time. One that a timer sets must be later; for a row, a past time means now. */
    void setTimer(Instant time);

    void cancelTimer(Instant time);

    default void cancelTimers() {
        timers().forEach(this::cancelTimer);
    }

    /** Writes a row to the table. */
    void emit(Row row);
}
