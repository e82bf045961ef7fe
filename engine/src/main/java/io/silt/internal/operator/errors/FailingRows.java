package io.silt.internal.operator.errors;

import static io.silt.internal.sql.Sql.literal;

import io.silt.SiltException;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.QueryException;
import io.silt.internal.sql.Session;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Finds the rows that make a query fail, and why. The query's probes find nearly all of them at once, and halving finds
 * those that {@code TRY} cannot.
 */
public final class FailingRows {
    /** The rows that the query takes, and the others, which have their {@link #DETAIL}. */
    public record Split(Session.Table result, String failed) {}

    public static final String DETAIL = "_silt_detail";

    private static final String NUMBER = "_silt_number";
    // DuckDB gives one error a statement, so only this many rows of an expression get their own.
    private static final int EXPLAINED = 10;
    private static final int LONGEST_CAUSE = 500;

    private final String step;
    private final FallibleQuery query;
    private final Session session;
    private final boolean mayShrink;
    private final Session.Table numbered;
    private final String failed;
    private final List<Probe> probes;

    /** {@code step} is the query's key in the pipeline file. With {@code mayShrink}, this can give up on a large batch. */
    public FailingRows(String step, FallibleQuery query, String rows, Session session, boolean mayShrink) {
        this.mayShrink = mayShrink;
        this.step = step;
        this.query = query;
        this.session = session;
        // Rows that stem from one record share its id, and must not share its fate.
        this.numbered = session.materialize("SELECT *, row_number() OVER () AS " + NUMBER + " FROM (" + rows + ")");
        this.failed = session.load(NUMBER + " BIGINT, " + DETAIL + " VARCHAR", none -> {});
        this.probes = query.probes();
    }

    /** Runs the query without the rows that fail it. A fault that is not a row's is thrown. */
    public Split split() {
        probes.forEach(probe -> probe.underTry(remaining(), session).ifPresent(this::findAtOnce));
        String others =
                query.over(fenced("SELECT * EXCLUDE (%s) FROM %s WHERE %s".formatted(NUMBER, numbered, notFailed())));
        Session.Table result;
        try {
            result = session.materialize(others);
        } catch (QueryException failure) {
            requireCausedByRow(failure);
            Map<Long, String> details = new TreeMap<>();
            findByHalving(session.materialize(remaining()).query(), 1, numbered.rows(), details);
            note(details);
            result = session.materialize(others);
        }
        return new Split(result, "FROM %s JOIN %s USING (%s)".formatted(numbered, failed, NUMBER));
    }

    /** The rows that have not failed so far, with their number for an id. */
    private String remaining() {
        return rows(notFailed());
    }

    private String notFailed() {
        return "%1$s NOT IN (SELECT %1$s FROM %2$s)".formatted(NUMBER, failed);
    }

    /** DuckDB moves no filter below a LIMIT, where it would meet the rows that are left out. */
    private String fenced(String rows) {
        return rows + " LIMIT " + numbered.rows();
    }

    private String rows(String condition) {
        return fenced(
                "SELECT * EXCLUDE (%1$s) REPLACE (struct_update(%2$s, row_id := %1$s) AS %2$s) FROM %3$s WHERE %4$s"
                        .formatted(NUMBER, Lineage.COLUMN, numbered, condition));
    }

    private void findAtOnce(Probe probe) {
        Session.Table suspects;
        try {
            suspects = session.materialize(probe.failures(remaining()));
        } catch (QueryException uncaught) {
            if (!uncaught.isCausedByValue()) {
                throw uncaught;
            }
            return;
        }
        session.list(
                        "SELECT expression, array_to_string(min(row_id, %s), ',') FROM %s GROUP BY 1 ORDER BY 1"
                                .formatted(EXPLAINED, suspects),
                        row -> Map.entry(row.getInt(1), row.getString(2)))
                .forEach(first -> confirm(
                        probe.expressions().get(first.getKey()).name(),
                        "SELECT row_id FROM " + suspects + " WHERE expression = " + first.getKey(),
                        first.getValue().split(",", -1)));
    }

    /** Notes the suspects of one expression, unless the query spares one of the first, as a later filter makes it. */
    private void confirm(String expression, String suspects, String[] first) {
        Map<Long, String> details = new TreeMap<>();
        String cause = "";
        for (String number : first) {
            Optional<String> failure = failure(query.over(rows(NUMBER + " = " + number)));
            if (failure.isEmpty()) {
                return;
            }
            cause = failure.get();
            details.put(Long.parseLong(number), expression + " fails: " + cause);
        }
        note(details);
        // Without the other row's values, which would mislead, and would outlast that row's erasure.
        String alike = expression + " fails, as on an earlier row: "
                + cause.replaceAll("(?s)'.*'|\".*\"|(?<![\\w(])-?\\d[\\w.:+-]*", "…");
        session.execute("INSERT INTO %1$s SELECT row_id, %2$s FROM (%3$s) WHERE row_id NOT IN (SELECT %4$s FROM %1$s)"
                .formatted(failed, literal(alike), suspects, NUMBER));
    }

    /** A query that fails in the same way for a row without values has a broken lookup, or is broken itself. */
    private void requireCausedByRow(QueryException failure) {
        String blank = "(%s) UNION ALL BY NAME SELECT 0::BIGINT AS _silt_blank".formatted(rows("false"));
        if (!failure.isCausedByValue()) {
            throw failure;
        }
        if (failure(query.over(rows("false"))).isPresent()
                || query.lookups("SELECT * EXCLUDE (_silt_blank) FROM (" + blank + ")").stream()
                        .flatMap(this::failureIfItBinds)
                        .anyMatch(cause(failure)::equals)) {
            throw new SiltException(step + " fails whatever its rows: " + failure.getMessage(), failure);
        }
    }

    private Stream<String> failureIfItBinds(String sql) {
        try {
            session.describe(sql);
        } catch (QueryException correlated) {
            return Stream.empty();
        }
        return failure(sql).stream();
    }

    private void findByHalving(String rows, long first, long last, Map<Long, String> details) {
        String some = fenced("%s WHERE %s BETWEEN %s AND %s".formatted(rows, Lineage.ROW, first, last));
        Optional<String> failure = failure(query.over(some));
        if (failure.isPresent() && first == last) {
            details.put(first, failingExpression(some) + " fails: " + failure.get());
            // Each takes several statements, and a function that times out commits nothing.
            if (mayShrink && details.size() > TooManyFailingRows.LIMIT) {
                throw new TooManyFailingRows();
            }
        } else if (failure.isPresent()) {
            long middle = (first + last) / 2;
            findByHalving(rows, first, middle, details);
            findByHalving(rows, middle + 1, last, details);
        }
    }

    private String failingExpression(String row) {
        return probes.stream()
                .flatMap(probe -> probe.expressions().stream()
                        .filter(expression -> failureIfItBinds(probe.evaluating(row, expression))
                                .findAny()
                                .isPresent()))
                .map(Probe.Expression::name)
                .findFirst()
                .orElse(step);
    }

    private Optional<String> failure(String sql) {
        return failure(sql, session);
    }

    /** Why a query fails, once all its columns are evaluated; empty if it does not. */
    public static Optional<String> failure(String sql, Session session) {
        try {
            session.number("SELECT max(hash(_silt_result) >> 1) FROM (" + sql + ") _silt_result");
            return Optional.empty();
        } catch (QueryException e) {
            if (!e.isCausedByValue()) {
                throw e;
            }
            return Optional.of(cause(e));
        }
    }

    private static String cause(QueryException failure) {
        return StringUtils.abbreviate(String.valueOf(failure.getMessage()), LONGEST_CAUSE);
    }

    private void note(Map<Long, String> details) {
        String found = session.load(
                NUMBER + " BIGINT, " + DETAIL + " VARCHAR",
                rows -> details.forEach((number, detail) ->
                        Session.append(rows, row -> row.append((long) number).append(detail))));
        session.execute("INSERT INTO " + failed + " FROM " + found);
    }
}
