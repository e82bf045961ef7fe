package io.silt.internal.operator.ordered;

import static java.util.stream.Collectors.joining;

import io.silt.internal.operator.errors.FailingRows;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Finds the rows that make a window function itself fail, as one does that takes a sum past 38 digits. A row's result
 * depends on others, so the culprit is the row at which a key's rows, taken in order, begin to fail.
 */
final class Culprits {
    private final Session session;
    private final UnaryOperator<String> evaluate;
    private final Session.Table numbered;
    private final Map<Long, String> causes = new TreeMap<>();

    Culprits(String rows, List<String> keys, UnaryOperator<String> evaluate, Session session) {
        this.session = session;
        this.evaluate = evaluate;
        String byKey = Stream.concat(keys.stream().map(Sql::quote), Stream.of("NULL::INTEGER"))
                .collect(joining(", "));
        this.numbered = session.materialize(
                "SELECT *, rank() OVER (ORDER BY %1$s) AS _silt_first, row_number() OVER (ORDER BY %1$s, %2$s, %3$s) AS _silt_number FROM (%4$s)"
                        .formatted(byKey, OrderedSpec.TIME, OrderedOperator.SEQUENCE, rows));
        long sound = 0;
        while (sound < numbered.rows() && failure(sound, numbered.rows()).isPresent()) {
            sound = next(sound);
        }
    }

    /** Notes the first culprit after a row, and returns its number. */
    private long next(long after) {
        long sound = after;
        long failing = numbered.rows();
        while (failing - sound > 1) {
            long middle = (sound + failing) / 2;
            if (failure(sound, middle).isPresent()) {
                failing = middle;
            } else {
                sound = middle;
            }
        }
        causes.put(failing, failure(sound, failing).orElse("its value does not fit"));
        return failing;
    }

    /** Why the rows up to {@code last} fail, from the key of the row after {@code sound} on. */
    private Optional<String> failure(long sound, long last) {
        String rows = "%s AND _silt_number BETWEEN (SELECT _silt_first FROM %s WHERE _silt_number = %s) AND %s"
                .formatted(others(), numbered, sound + 1, last);
        return FailingRows.failure(evaluate.apply(rows), session);
    }

    /** A query for the rows that are no culprits. */
    String others() {
        return "FROM " + numbered + " WHERE _silt_number NOT IN "
                + Stream.concat(Stream.of(0L), causes.keySet().stream()).toList();
    }

    /** A query for the culprits, with {@link FailingRows#DETAIL}. */
    String found() {
        String details = session.load(
                "_silt_number BIGINT, " + FailingRows.DETAIL + " VARCHAR",
                rows -> causes.forEach((number, cause) -> Session.append(
                        rows, row -> row.append((long) number).append("query: a window function fails: " + cause))));
        return "FROM " + numbered + " JOIN " + details + " USING (_silt_number)";
    }
}
