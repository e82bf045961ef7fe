package io.silt.internal.operator.join;

import static io.silt.internal.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.EventTime;
import io.silt.internal.operator.OperatorInput;
import io.silt.internal.operator.RowStream;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Sql;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One of the two streams of a join.
 *
 * @param keys the columns that must equal those of the other side, in the same order
 * @param written its columns that the join writes, each with what it is called there. No name is used by both sides
 */
public record JoinSide(RowStream rows, List<String> keys, Map<Column, Column> written) {
    /** A side whose columns are all written, under their own names. */
    public JoinSide(RowStream rows, List<String> keys) {
        this(
                rows,
                keys,
                rows.schema().columns().stream()
                        .collect(toMap(
                                column -> column, column -> column, (first, second) -> first, LinkedHashMap::new)));
    }

    EventTime time() {
        return requireNonNull(rows.eventTime());
    }

    /** A batch's rows, without the late ones. */
    String timely(OperatorInput input, BatchContext batch) {
        return time().withoutLate(input.rows(), time().micros(), batch.watermark(), input.context());
    }

    /** Rows as the state keeps them, until the watermark is some microseconds past their time. */
    String stored(String some, String id, long lifetime) {
        return "SELECT * REPLACE ({row_id: %s, arrival: %s} AS %s), %s AS %s, %s + %s AS %s FROM (%s)"
                .formatted(
                        Lineage.ROW,
                        Lineage.ARRIVAL,
                        Lineage.COLUMN,
                        id,
                        StateTable.ID,
                        time().micros(),
                        lifetime,
                        StateTable.EXPIRES,
                        some);
    }

    /** The template of a state table of such rows. */
    String noStoredRows() {
        return stored(rows.noRows(), "0::BIGINT", 0);
    }

    /** The select items of the written columns of a relation. */
    Stream<String> items(String relation) {
        return written.entrySet().stream()
                .map(column -> relation + "." + column.getKey().sql() + " AS "
                        + column.getValue().sql());
    }

    /** The conditions under which the keys of the relations {@code _silt_left}, of this side, and {@code _silt_right} match. */
    Stream<String> sameKeys(JoinSide right) {
        return IntStream.range(0, keys.size())
                .mapToObj(
                        i -> "_silt_left.%s = _silt_right.%s".formatted(quote(keys.get(i)), quote(right.keys.get(i))));
    }

    /** The keys and some more expressions, as a list in SQL. */
    String keysAnd(String... more) {
        return Stream.concat(keys.stream().map(Sql::quote), Stream.of(more)).collect(joining(", "));
    }

    /** What the output is like of a join that has this side on the left, and adds some columns to it. */
    RowStream joined(Collection<Column> added, @Nullable EventTime time, List<Column> inputColumns) {
        Schema schema = new Schema(List.copyOf(written.values())).plus(List.copyOf(added));
        String noRows = "SELECT *, " + Lineage.start("0", "NULL::TIMESTAMPTZ") + " FROM (" + schema.emptyQuery() + ")";
        return new RowStream(schema, noRows, time, RowStream.Provenance.ANY_BATCH, inputColumns);
    }

    /** For a fingerprint. */
    String describe() {
        return "%s on %s".formatted(time().column().name(), keys);
    }
}
