package io.silt.internal.operator.aggregate;

import static io.silt.internal.schema.ReservedColumns.WINDOW_END;
import static io.silt.internal.schema.ReservedColumns.WINDOW_START;
import static io.silt.internal.sql.Sql.commas;
import static java.util.stream.Collectors.joining;

import io.silt.OutputMode;
import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.OperatorContext;
import io.silt.internal.pipeline.step.WindowSpec;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.util.List;
import java.util.stream.Stream;

/**
 * Session windows. The state holds each batch's own sessions as fragments, which are joined up whenever they are read.
 * No time tells when a fragment ends, since its session may go on; so closing a session adds a tombstone for each.
 */
final class SessionGroups implements Grouping {
    private static final String ID = "_silt_id";
    private static final String CLOSED = "_silt_closed";

    private final AggregateOperator.Plan plan;
    private final long gap;
    private final StateTable fragments;

    SessionGroups(AggregateOperator.Plan plan, WindowSpec.Sessions window) {
        this.plan = plan;
        this.gap = Micros.of(window.gap());
        String template = numbered(prepare(inSessions(plan.noRows()), 0), "0::BIGINT");
        this.fragments =
                new StateTable(STATE, template, plan.mode() != OutputMode.COMPLETE, SessionGroups::withoutClosed);
    }

    @Override
    public StateTable state() {
        return fragments;
    }

    private static String withoutClosed(String state) {
        return "FROM (" + state + ") QUALIFY count(*) OVER (PARTITION BY " + ID + ") = 1";
    }

    private String prepare(String rows, long batch) {
        return neverExpiring(plan.aggregates().prepare(rows, plan.keys(), batch));
    }

    private String inSessions(String rows) {
        String time = plan.eventTime().micros();
        String spans =
                "SELECT %s, make_timestamptz(_silt_time) AS %s, make_timestamptz(_silt_time + %s) AS %s FROM (SELECT *, %s AS _silt_time FROM (%s))"
                        .formatted(WITHOUT_BOUNDS, WINDOW_START, gap, WINDOW_END, time, rows);
        return joinedUp(spans);
    }

    /** Widens each row's span to that of its session. Spans that touch belong together. */
    private String joinedUp(String spans) {
        List<String> groupBy = plan.groupBy().stream().map(Sql::quote).toList();
        String byKey = groupBy.isEmpty() ? "" : "PARTITION BY " + String.join(", ", groupBy);
        String bySession =
                Stream.concat(groupBy.stream(), Stream.of("_silt_session")).collect(joining(", "));
        return """
                SELECT * EXCLUDE (_silt_opens, _silt_session) REPLACE (_silt_session AS %1$s, max(%2$s) OVER (PARTITION BY %4$s) AS %2$s)
                FROM (SELECT *, max(_silt_opens) OVER (%3$s ORDER BY %1$s) AS _silt_session
                  FROM (SELECT *, CASE WHEN coalesce(max(%2$s) OVER (%3$s ORDER BY %1$s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) < %1$s, true)
                    THEN %1$s END AS _silt_opens FROM (%5$s)))""".formatted(WINDOW_START, WINDOW_END, byKey, bySession, spans);
    }

    @Override
    public Groups apply(String rows, BatchContext batch, OperatorContext context) {
        boolean forgets = plan.mode() != OutputMode.COMPLETE;
        String timely = forgets
                ? plan.eventTime()
                        .withoutLate(
                                rows,
                                plan.eventTime().micros() + " + " + (gap + plan.lag()),
                                batch.watermark(),
                                context)
                : rows;
        Session.Table added = plan.toState(
                timely, this::inSessions, some -> numbered(prepare(some, batch.number()), batch.uniqueId()), context);
        Session.Table sessions = context.session()
                .materialize(joinedUp("SELECT *, %s AS _silt_old_start FROM ((%s) UNION ALL BY NAME FROM %s)"
                        .formatted(WINDOW_START, withoutClosed(batch.state().rows(fragments)), added)));
        String closed =
                forgets ? "epoch_us(%s) + %s <= %s".formatted(WINDOW_END, plan.lag(), batch.newWatermark()) : "false";
        String changed = "bool_or(%s >> 32 = %s) OVER (PARTITION BY %s)"
                .formatted(ID, batch.number(), commas(plan.keys(), Sql::quote));
        if (context.session()
                .number("SELECT 1 FROM " + sessions + " WHERE NOT (" + closed + ") LIMIT 1")
                .isEmpty()) {
            batch.state().clear(fragments);
        } else {
            batch.state().add(fragments, additions(sessions, added, closed, changed, batch));
        }
        String ended = "FROM " + sessions + " WHERE " + closed;
        String grown = "FROM " + sessions + " QUALIFY " + changed;
        return switch (plan.mode()) {
            case APPEND -> new Groups(ended, ended);
            case COMPLETE -> new Groups(sessions.query(), grown);
            // A session that has grown or merged is in the table under the start of one of its fragments.
            case UPDATE ->
                new Groups(grown, "SELECT * REPLACE (_silt_old_start AS %s) FROM (%s)".formatted(WINDOW_START, grown));
        };
    }

    /** Where the aggregates allow, one fragment replaces those of a session, or one that never pauses would grow for ever. */
    private String additions(
            Session.Table sessions, Session.Table added, String closed, String changed, BatchContext batch) {
        String tombstones = "SELECT %s, %s, true AS %s FROM (%s)";
        if (!plan.aggregates().isMergeable()) {
            return withoutClosed("FROM " + added + " UNION ALL BY NAME "
                    + tombstones.formatted(ID, StateTable.EXPIRES, CLOSED, "FROM " + sessions + " WHERE " + closed));
        }
        String folded = plan.aggregates()
                .fold("FROM %s WHERE NOT (%s) QUALIFY %s".formatted(sessions, closed, changed), plan.keys());
        String replaced =
                "FROM %s QUALIFY (%s OR %s) AND %s >> 32 < %s".formatted(sessions, closed, changed, ID, batch.number());
        return numbered(neverExpiring(folded), batch.uniqueId()) + " UNION ALL BY NAME "
                + tombstones.formatted(ID, StateTable.EXPIRES, CLOSED, replaced);
    }

    private static String neverExpiring(String rows) {
        return "SELECT *, %s::BIGINT AS %s FROM (%s)".formatted(Long.MAX_VALUE, StateTable.EXPIRES, rows);
    }

    private static String numbered(String rows, String id) {
        return "SELECT *, %s AS %s, false AS %s FROM (%s)".formatted(id, ID, CLOSED, rows);
    }
}
