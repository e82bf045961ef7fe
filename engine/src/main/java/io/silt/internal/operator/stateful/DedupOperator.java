package io.silt.internal.operator.stateful;

import static io.silt.internal.sql.Sql.commas;

import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.EventTime;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Lets the first row of each key pass, and remembers the key until the watermark is the delay beyond that row. */
public final class DedupOperator {
    private static final String ID = "_silt_dedup_id";

    private final List<String> keys;
    private final String keyList;
    private final Schema keyColumns;
    private final @Nullable EventTime eventTime;
    private final boolean uniqueRows;
    private final StateTable seen;

    /** {@code uniqueRows} says that no two rows stem from one record. */
    public DedupOperator(List<String> keys, Schema input, @Nullable EventTime eventTime, boolean uniqueRows) {
        this.keyColumns = new Schema(keys.stream().map(input::require).toList());
        this.keys = keyColumns.names();
        this.keyList = commas(this.keys, Sql::quote);
        this.eventTime = eventTime;
        this.uniqueRows = uniqueRows;
        this.seen = new StateTable(
                "dedup", remembered(input.emptyQuery()), eventTime != null, UnaryOperator.identity(), this.keys);
    }

    public StateTable state() {
        return seen;
    }

    public Schema keys() {
        return keyColumns;
    }

    private String remembered(String rows) {
        String expires = eventTime == null
                ? ""
                : ", %s + %s AS %s"
                        .formatted(
                                eventTime.micros(), Micros.of(eventTime.spec().delay()), StateTable.EXPIRES);
        return "SELECT %1$s%2$s, hash(%1$s) AS %3$s FROM (%4$s)".formatted(keyList, expires, StateTable.HASH, rows);
    }

    /** A late row's key may have been forgotten, but then its first row is in the table, at most the delay away. */
    private String withoutStored(String rows, EventTime time, BatchContext batch, OperatorContext context) {
        Session session = context.session();
        String isLate = time.micros() + " <= " + batch.watermark();
        Session.Table late = session.materialize("FROM (" + rows + ") WHERE " + isLate);
        if (late.rows() == 0) {
            return rows;
        }
        long delay = Micros.of(time.spec().delay());
        String stored = batch.target().rowsAround(keyColumns, late.query(), time.column(), delay);
        Session.Table unseen = session.materialize(
                "FROM %s late ANTI JOIN (%s) stored ON %s AND abs(epoch_us(late.%s) - epoch_us(stored.%4$s)) <= %s"
                        .formatted(
                                late,
                                stored,
                                Sql.sameKeys("late", "stored", keys),
                                time.column().sql(),
                                delay));
        context.metrics().duplicate(late.rows() - unseen.rows());
        return "(FROM (%s) WHERE NOT %s) UNION ALL FROM %s".formatted(rows, isLate, unseen);
    }

    /** With {@code keepsLate}, the table must hold each row that has passed. The rows keep their order. */
    public String apply(String rows, BatchContext batch, OperatorContext context, boolean keepsLate) {
        String timely = rows;
        if (eventTime != null && context.mayHaveTimesUpTo(batch.watermark())) {
            timely = keepsLate || eventTime.spec().keepsLate()
                    ? withoutStored(rows, eventTime, batch, context)
                    : eventTime.withoutLate(rows, eventTime.micros(), batch.watermark(), context);
        }
        Session session = context.session();
        String numbered = uniqueRows
                ? "SELECT *, %s AS %s FROM (%s)".formatted(Lineage.ROW, ID, timely)
                : session.materialize("SELECT *, row_number() OVER () AS %s FROM (%s)".formatted(ID, timely))
                        .query();
        // Repeats are rare, so hashes find the suspects, and only those are compared by their keys.
        Session.Table repeats = session.materialize("""
                WITH hashes AS MATERIALIZED (SELECT hash(%1$s) AS %2$s, count(*) AS _silt_count FROM (%3$s) GROUP BY 1),
                known AS MATERIALIZED (SELECT %1$s, %2$s FROM (%4$s) SEMI JOIN hashes USING (%2$s))
                SELECT %5$s FROM (
                    SELECT %1$s, %6$s, %5$s FROM (%3$s)
                    WHERE hash(%1$s) IN (SELECT %2$s FROM hashes WHERE _silt_count > 1 UNION ALL SELECT %2$s FROM known)
                    UNION ALL BY NAME SELECT %1$s FROM known)
                QUALIFY row_number() OVER (PARTITION BY %1$s ORDER BY %5$s IS NOT NULL, %7$s, %5$s) > 1 AND %5$s IS NOT NULL""".formatted(
                keyList, StateTable.HASH, numbered, batch.state().rows(seen), ID, Lineage.COLUMN, Lineage.ORDER));
        context.metrics().duplicate(repeats.rows());
        String fresh = "SELECT * EXCLUDE (%s) FROM (%s)%s"
                .formatted(ID, numbered, repeats.rows() == 0 ? "" : " WHERE " + ID + " NOT IN (FROM " + repeats + ")");
        batch.state().add(seen, remembered(fresh));
        return fresh;
    }
}
