package io.silt.internal.operator.aggregate;

import static io.silt.internal.sql.Sql.commas;

import io.silt.internal.operator.OperatorContext;
import io.silt.internal.operator.errors.FailingRows;
import io.silt.internal.operator.errors.FallibleQuery;
import io.silt.internal.operator.errors.Probe;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.QueryException;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import java.util.List;
import java.util.stream.Stream;

/**
 * Computes the rows of an aggregation's table from the state of its groups. A group whose result fails is quarantined.
 *
 * @param keys {@code groupBy}, and the window's columns if there is one
 */
record GroupResults(Aggregates aggregates, Schema keys, Schema schema) {
    /**
     * The results that meet {@code having}.
     *
     * @param changed the groups that a batch has changed or closed, by some of their keys. Any other that fails was
     *     quarantined by an earlier batch
     */
    String of(String state, String changed, List<String> changedKeys, OperatorContext context) {
        Session session = context.session();
        try {
            return session.materialize(results(state, keys.names())).query();
        } catch (QueryException failure) {
            if (!failure.isCausedByValue()) {
                throw failure;
            }
        }
        Session.Table stored = session.materialize(state);
        String groups = "SELECT *, %s FROM (SELECT DISTINCT %s FROM %s)"
                .formatted(
                        Lineage.start("row_number() OVER ()", "NULL::TIMESTAMPTZ"),
                        keys.columns().isEmpty() ? "true" : commas(keys.columns(), Column::sql),
                        stored);
        FailingRows.Split split =
                new FailingRows("aggregate", ofGroups(stored, session), groups, session, false).split();
        context.derived(keys)
                .rejectAsError(
                        "FROM (%s) failed SEMI JOIN (%s) changed ON %s"
                                .formatted(split.failed(), changed, Sql.sameKeys("failed", "changed", changedKeys)),
                        "true",
                        FailingRows.DETAIL);
        return split.result().query();
    }

    /** The query for the results, with a row for each group as its input. */
    private FallibleQuery ofGroups(Session.Table state, Session session) {
        List<String> withLineage =
                Stream.concat(keys.names().stream(), Stream.of(Lineage.COLUMN)).toList();
        String stateOf = "SELECT state.*, wanted.%s FROM %s state JOIN (".formatted(Lineage.COLUMN, state);
        String same = ") wanted ON " + Sql.sameKeys("state", "wanted", keys.names());
        Probe probe = aggregates.probeOfResults(withLineage, session);
        return FallibleQuery.of(
                groups -> results(stateOf + groups + same, withLineage),
                new Probe(
                        probe.expressions(), (groups, items) -> probe.select().apply(stateOf + groups + same, items)));
    }

    private String results(String state, List<String> by) {
        return "SELECT %s FROM (%s) WHERE %s"
                .formatted(
                        commas(schema.columns(), column -> fitted(column.sql(), column.type()) + " AS " + column.sql()),
                        aggregates.finish(state, by),
                        Aggregates.KEEP);
    }

    /** Casts a result to its column's type. DuckDB lets a sum of decimals grow a 39th digit, unless it is parsed. */
    static String fitted(String result, DataType type) {
        boolean widest = type instanceof DataType.Decimal decimal && decimal.precision() == 38;
        return "CAST(" + result + (widest ? "::VARCHAR" : "") + " AS " + type.sql() + ")";
    }
}
