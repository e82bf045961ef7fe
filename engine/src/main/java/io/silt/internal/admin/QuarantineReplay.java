package io.silt.internal.admin;

import static io.silt.internal.sql.Sql.commas;

import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.execution.batch.BatchInput;
import io.silt.internal.execution.batch.BatchProgress;
import io.silt.internal.operator.errors.Quarantine;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sends a table's quarantined rows through its query again. Each batch takes its rows out of the quarantine table under
 * the same record that writes their results, so none is replayed twice.
 */
public final class QuarantineReplay {
    private static final Schema KEYS = Schema.of("quarantinedTime: timestamp, reason: string, source: string");
    private static final String KEY_NAMES = commas(KEYS.columns(), Column::sql);
    private static final String TIME = "quarantinedTime";

    /**
     * What became of the rows.
     *
     * @param left those that cannot be replayed on their own
     */
    public record Result(long replayed, long written, long rejectedAgain, long left) {}

    /** The rows of one batch, as a source would give them, and a query for their keys in the quarantine table. */
    private record Part(String rows, long count, String taken, long through, long left) {}

    private final DeltaTable quarantine;
    private final Source source;
    private final List<String> reasons;
    private final BatchLimits limits;
    private final long end;
    private final long superseded;
    private long done = Micros.NEVER;
    private @Nullable Part inHand;
    private Result result = new Result(0, 0, 0, 0);

    /** Without {@code reasons}, rows of any are replayed; but none that was rejected by the time {@code superseded}. */
    QuarantineReplay(DeltaTable quarantine, long superseded, Source source, List<String> reasons, BatchLimits limits) {
        this.quarantine = quarantine;
        this.source = source;
        this.superseded = superseded;
        this.reasons = reasons;
        this.limits = limits;
        this.end = quarantine.log().latest().files().stream()
                .mapToLong(file -> file.timeRange(TIME).max())
                .max()
                .orElse(Micros.NEVER);
    }

    /** A time for a batch that sets the rows which it rejects apart from those still to be replayed. */
    Instant after(Instant now) {
        return Micros.of(now) > end ? now : Micros.toInstant(end + 1);
    }

    /** Takes the next part. Empty if there is none, or if none of its rows can be replayed. */
    Optional<BatchInput> read(BatchRecord previous, Source.Context context) {
        inHand = next(context.session(), context.now(), context.maxRows()).orElse(null);
        return Optional.ofNullable(inHand)
                .filter(part -> part.count() > 0)
                .map(part -> BatchInput.replay(
                        part.rows(),
                        part.count(),
                        new BatchInput.Replayed(KEYS, part.taken()),
                        previous,
                        context.now()));
    }

    private Optional<Part> next(Session session, Instant now, long maxRows) {
        List<DataFile> files = quarantine.log().latest().files().stream()
                .filter(file -> file.timeRange(TIME).max() > done
                        && file.timeRange(TIME).min() <= end)
                .sorted(Comparator.comparingLong(file -> file.timeRange(TIME).max()))
                .toList();
        if (done >= end || files.isEmpty()) {
            return Optional.empty();
        }
        List<DataFile> oldest = DataFile.groups(files, limits.textBytes() / 4).get(0);
        long through =
                Math.min(end, oldest.get(oldest.size() - 1).timeRange(TIME).max());
        String scan = quarantine.scan(
                session,
                Quarantine.SCHEMA,
                files.stream()
                        .filter(file -> file.timeRange(TIME).min() <= through)
                        .toList());
        Session.Table wanted = session.materialize("""
                SELECT *, row_number() OVER (ORDER BY %s, %s, %s) AS _silt_n
                FROM (SELECT * EXCLUDE (body, detail), coalesce(%s, false) AS _silt_whole, (%s)::BIGINT AS _silt_bytes FROM (%s)
                WHERE %1$s > %s AND %1$s <= %s AND (%s))""".formatted(
                        TIME,
                        DeltaTable.FILE,
                        DeltaTable.ROW_IN_FILE,
                        Quarantine.isReplayable(source.schema()) + " AND " + TIME + " > " + Sql.timestamp(superseded),
                        limits.weight().sql(Quarantine.SCHEMA),
                        scan,
                        Sql.timestamp(done),
                        Sql.timestamp(through),
                        reasons.isEmpty() ? "true" : "reason IN (" + commas(reasons, Sql::literal) + ")"));
        String whole = "FROM " + wanted + " WHERE _silt_whole";
        // The records of one event share a key, and so leave the quarantine table together.
        Session.Table keys = session.materialize(
                """
                SELECT DISTINCT %s FROM (SELECT *, row_number() OVER (ORDER BY _silt_n) AS n, sum(_silt_bytes) OVER (ORDER BY _silt_n) AS bytes %s)
                WHERE n = 1 OR (n <= %s AND bytes <= %s)""".formatted(KEY_NAMES, whole, Math.min(maxRows, limits.rows()), limits.textBytes()));
        Session.Table taken = session.materialize(
                "SELECT stored.*, _silt_n FROM (%s) stored JOIN (FROM (%s) SEMI JOIN %s USING (%s)) USING (%s, %s)"
                        .formatted(scan, whole, keys, KEY_NAMES, DeltaTable.FILE, DeltaTable.ROW_IN_FILE));
        long replayable = session.number("SELECT count(*) " + whole).orElseThrow();
        boolean last = taken.rows() == replayable;
        return Optional.of(new Part(
                Quarantine.restore(taken.query(), source, "_silt_n", now),
                taken.rows(),
                keys.query(),
                last ? through : done,
                last ? wanted.rows() - replayable : 0));
    }

    /** Notes what became of the part that was read last; false if there was none. */
    boolean finishPart(BatchProgress.Rows outcome) {
        Part part = inHand;
        if (part == null) {
            return false;
        }
        done = part.through();
        result = new Result(
                result.replayed + part.count(),
                result.written + outcome.output(),
                result.rejectedAgain + outcome.totalQuarantined(),
                result.left + part.left());
        return true;
    }

    Result result() {
        return result;
    }
}
