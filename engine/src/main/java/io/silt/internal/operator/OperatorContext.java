package io.silt.internal.operator;

import static io.silt.internal.sql.Sql.literal;

import io.silt.SiltException;
import io.silt.internal.operator.parse.ParseOperator;
import io.silt.internal.pipeline.OutputSpec;
import io.silt.internal.schema.RawTables;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.QueryException;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the rows that the steps reject from one input in one batch, and finds their original content again. */
public final class OperatorContext {
    private final Session session;
    private final BatchMetrics metrics;
    private long leastTime = Micros.NEVER;
    private long size;
    private final Schema sourceSchema;
    // Null for rows that have passed a step with state.
    private final @Nullable String sourceRows;
    private final OutputSpec.OnError onError;
    private final List<OperatorContext> derived = new ArrayList<>();
    private String rescued = "SELECT 0::BIGINT AS row_id, NULL::VARCHAR AS rescued WHERE false";
    private final List<String> rejected = new ArrayList<>();
    private final List<String> records =
            new ArrayList<>(List.of("SELECT 0::BIGINT AS row_id, NULL::BLOB AS body WHERE false"));
    private String partial = "SELECT 0::BIGINT AS row_id WHERE false";

    public OperatorContext(
            Session session,
            BatchMetrics metrics,
            OutputSpec.OnError onError,
            Schema sourceSchema,
            @Nullable String sourceRows) {
        this.onError = onError;
        this.session = session;
        this.metrics = metrics;
        this.sourceSchema = sourceSchema;
        this.sourceRows = sourceRows;
    }

    /** A tray for rows that have passed a step with state. They cannot do so again, and so are kept as they are now. */
    public OperatorContext derived(Schema schema) {
        OperatorContext context = new OperatorContext(session, metrics, onError, schema, null);
        context.leastTime = leastTime;
        derived.add(context);
        return context;
    }

    /** Notes how many rows the source gave. */
    public void size(long rows) {
        size = rows;
    }

    public long size() {
        return size;
    }

    /** Notes the least sound event time of the rows, in microseconds. */
    void leastTime(long time) {
        leastTime = time;
    }

    /** Whether any row's event time may be at or before a microsecond. */
    public boolean mayHaveTimesUpTo(long time) {
        return time != Micros.NEVER && leastTime <= time;
    }

    public Session session() {
        return session;
    }

    public BatchMetrics metrics() {
        return metrics;
    }

    /** Adds to each row a value of the source's row that it stems from. */
    public String withSourceValue(String rows, String value, String name) {
        return "SELECT batch.*, origin.%1$s FROM (%2$s) batch JOIN (SELECT %3$s AS row_id, %4$s AS %1$s FROM (%5$s)) origin ON origin.row_id = batch.%3$s >> %6$s << %6$s"
                .formatted(name, rows, Lineage.ROW, value, sourceRows, Lineage.RECORD_BITS);
    }

    /** Names rows that have the column {@code _rescued}, which later steps may drop. */
    public void rescuedIn(String rows) {
        rescued = "SELECT %s AS row_id, %s AS rescued FROM (%s)".formatted(Lineage.ROW, ParseOperator.RESCUED, rows);
    }

    /** Adds to each row what was rescued from its record. */
    public String withRescued(String rows, String name) {
        return "SELECT batch.*, typed.rescued AS %s FROM (%s) batch LEFT JOIN (FROM (%s) WHERE rescued IS NOT NULL) typed ON typed.row_id = batch.%s"
                .formatted(name, rows, rescued, Lineage.ROW);
    }

    /** Names a query of {@code row_id} and {@code body} for the records that were cut out of larger events. */
    public void decodedInto(String query) {
        records.add(query);
    }

    /** Names rows of which one record may have given several. To replay the record for one would double the others. */
    public void mayRepeat(String rows) {
        partial = "SELECT " + Lineage.ROW + " AS row_id FROM (" + rows + ") GROUP BY ALL HAVING count(*) > 1";
    }

    /** Says that the rows are not those of the query's own source, where a replay would put them in. */
    public void isSideInput() {
        partial = "SELECT " + Lineage.ROW + " AS row_id FROM (" + sourceRows + ")";
    }

    /**
     * Rejects those of the rows that meet a condition.
     *
     * @param detail an expression over the rows
     * @return how many there are
     */
    public long reject(String rows, String condition, Quarantine.Reason reason, String detail) {
        String query = "SELECT %s, %s AS reason, %s AS detail FROM (%s) WHERE %s"
                .formatted(
                        sourceRows == null ? Quarantine.content(sourceSchema) + " AS body" : Lineage.ROW + " AS row_id",
                        literal(reason.toString()),
                        detail,
                        rows,
                        condition);
        long count = session.number("SELECT count(*) FROM (" + query + ")").orElseThrow();
        if (count > 0) {
            rejected.add(query);
            metrics.quarantine(reason, count);
        }
        return count;
    }

    /** Like {@link #reject}, for rows that make the query fail. Under {@code onError: fail} they stop it instead. */
    public long rejectAsError(String rows, String condition, String detail) {
        if (onError == OutputSpec.OnError.FAIL) {
            session.forEach("SELECT %s FROM (%s) WHERE %s LIMIT 1".formatted(detail, rows, condition), row -> {
                throw new SiltException(row.getString(1)
                        + " Nothing of this batch was written. To go on without such rows, set onError to quarantine.");
            });
            return 0;
        }
        return reject(rows, condition, Quarantine.Reason.ERROR, detail);
    }

    /** Runs a step's query, and rejects the rows that make it fail. Without any, that is a single statement. */
    public Session.Table materialize(String step, FallibleQuery query, String rows) {
        try {
            return session.materialize(query.over(rows));
        } catch (QueryException failure) {
            if (!failure.isCausedByValue()) {
                throw failure;
            }
            FailingRows.Split split = new FailingRows(step, query, rows, session).split();
            rejectAsError(split.failed(), "true", FailingRows.DETAIL);
            return split.result();
        }
    }

    /** The queries for the quarantine table; none if nothing was rejected. */
    public Stream<String> quarantined(Instant now) {
        return Stream.concat(
                rejected.isEmpty() ? Stream.empty() : Stream.of(sourceRows == null ? asTheyAre(now) : asTheyCame(now)),
                derived.stream().flatMap(context -> context.quarantined(now)));
    }

    private String asTheyAre(Instant now) {
        return "SELECT reason, detail, body, NULL::VARCHAR AS source, %s AS quarantinedTime FROM (%s)"
                .formatted(Sql.timestamp(Micros.of(now)), Sql.unionAll(rejected));
    }

    private String asTheyCame(Instant now) {
        return """
                SELECT reason, detail, coalesce(record.body, event.body) AS body, CASE WHEN rejected.row_id IN (%9$s)
                    THEN json_merge_patch(to_json(event.metadata), '{"replayable":false}') ELSE to_json(event.metadata) END::VARCHAR AS source, %s AS quarantinedTime
                FROM (%s) rejected
                LEFT JOIN (%s) record USING (row_id)
                LEFT JOIN (SELECT %s AS row_id, %s AS body, %s AS metadata FROM (%s)) event ON event.row_id = rejected.row_id >> %s << %8$s
                ORDER BY rejected.row_id""".formatted(
                        Sql.timestamp(Micros.of(now)),
                        Sql.unionAll(rejected),
                        Sql.unionAll(records),
                        Lineage.ROW,
                        Quarantine.content(sourceSchema),
                        Lineage.METADATA,
                        sourceRows,
                        Lineage.RECORD_BITS,
                        RawTables.isRaw(sourceSchema)
                                ? partial
                                : partial + " UNION ALL SELECT row_id FROM (" + Sql.unionAll(records) + ")");
    }
}
