package io.silt.internal.query.relation;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.query.time.TimeColumn;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One column of a {@link Relation}. Steps hand on only types that Delta stores, so an interval, for one, travels as text.
 *
 * @param type the type that the query takes it to have
 * @param read an expression that gives it with that type
 * @param time null unless the watermark settles it
 * @param origin the column of a stream whose values it has, if it has any's
 * @param key the key of an aggregation whose values it has, where that aggregation updates its groups
 */
public record Value(
        String column,
        String type,
        JsonNode read,
        @Nullable TimeColumn time,
        @Nullable String origin,
        @Nullable String key) {
    /** The type of a bare NULL. */
    public static final String NULL_TYPE = "\"NULL\"";

    public Value withTime(@Nullable TimeColumn other) {
        return new Value(column, type, read, other, origin, key);
    }

    public Value mapTime(UnaryOperator<TimeColumn> change) {
        return time == null ? this : withTime(change.apply(time));
    }

    public Value withKey(@Nullable String other) {
        return new Value(column, type, read, time, origin, other);
    }

    /** This column, with all that is known of another whose values it has. */
    public Value copying(Value other) {
        return new Value(column, type, read, other.time, other.origin, other.key);
    }

    /** Its time, if every row has one that the watermark settles. */
    public Optional<TimeColumn> settled() {
        return Optional.ofNullable(time).filter(TimeColumn::isNeverNull);
    }
}
