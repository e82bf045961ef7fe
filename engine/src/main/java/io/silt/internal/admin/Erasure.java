package io.silt.internal.admin;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.silt.SiltException;
import io.silt.internal.checkpoint.Checkpoint;
import io.silt.internal.checkpoint.LastError;
import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.delta.maintenance.Purge;
import io.silt.internal.delta.maintenance.RowRemoval;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.TableMetadata;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.QueryRunner;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.execution.TableRunners;
import io.silt.internal.operator.OperatorState;
import io.silt.internal.pipeline.Origin;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.Planner;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Syntax;
import io.silt.internal.storage.Location;
import java.time.Clock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Deletes rows from one table, and on request from all that its storage remembers of them. */
public final class Erasure {
    /**
     * What was done.
     *
     * @param untouched the tables and sources that may hold the same data
     */
    public record Result(long rows, List<String> untouched) {}

    private final Planner planner;
    private final TableRunners runners;
    private final Dependents dependents;
    private final Database database;
    private final Clock clock;
    private final Consumer<List<TableRunner>> catchUp;

    public Erasure(
            Planner planner,
            TableRunners runners,
            Dependents dependents,
            Database database,
            Clock clock,
            Consumer<List<TableRunner>> catchUp) {
        this.planner = planner;
        this.runners = runners;
        this.dependents = dependents;
        this.database = database;
        this.clock = clock;
        this.catchUp = catchUp;
    }

    public Result delete(PlannedTable table, String where, boolean purge) {
        TableRunner writer = runners.require(table.writtenBy());
        try (Session session = database.newSession()) {
            TableMetadata stored = table.delta().log().update().metadata();
            Schema schema = stored == null ? table.streamSchema().schema() : stored.schema();
            String condition =
                    Origin.inCode("").check("--where", () -> new Syntax(session).condition(where, schema.emptyQuery()));
            return Failures.naming(table.name(), () -> {
                runners.query(writer.name()).ifPresent(query -> forget(query, table, condition, purge));
                long rows = 0;
                if (table.delta().log().update().exists()) {
                    rows = new RowRemoval(table.delta(), condition, session)
                            .commit(PendingCommit.Kind.DELETE, Map.of());
                    if (purge) {
                        purge(table, writer, condition, session);
                    }
                }
                return new Result(
                        rows,
                        Stream.concat(
                                        purge ? unjudgedState(table, condition, session) : Stream.empty(),
                                        related(table).stream())
                                .toList());
            });
        }
    }

    // Before the rows go, since it may need them, and so that a repeat after a crash still finds them.
    private void forget(QueryRunner query, PlannedTable table, String condition, boolean purge) {
        new QueryRepairs(query).rewriteState(purge, (plan, session) -> {
            if (table.writer() == null) {
                return Map.of();
            }
            Map<StateTable, String> unwanted = new HashMap<>();
            plan.state().stream()
                    .filter(state -> purge)
                    .forEach(state -> unwanted.put(
                            state.table(),
                            new StateConditions(state, session)
                                    .meeting(condition)
                                    .orElse("false")));
            // Else the next batch would write a deleted group again.
            plan.state(OperatorState.Role.WRITTEN_OUTPUT).forEach(groups -> {
                RowRemoval removal = new RowRemoval(table.delta(), condition, session);
                Session.Table deleted =
                        session.materialize(removal.matching(table.delta().log().latest()));
                if (plan.retracts() && deleted.rows() > 0) {
                    throw new SiltException(
                            "It follows its source's changes, which would bring the rows back. Delete them there.");
                }
                unwanted.merge(
                        groups.table(),
                        new StateConditions(groups, session).isAmong(deleted),
                        (first, second) -> first + " OR " + second);
            });
            return unwanted;
        });
    }

    /** The state that has some of the condition's columns, but too few to tell which rows meet it. */
    private static Stream<String> unjudgedState(PlannedTable table, String condition, Session session) {
        return Optional.ofNullable(table.writer()).map(PlannedTable.Writer::plan).stream()
                .flatMap(plan -> plan.state().stream())
                .map(state -> new StateConditions(state, session))
                .filter(state -> state.meeting(condition).isEmpty() && state.sharesColumnsWith(condition))
                .map(state -> "its state '" + state.state().table().name()
                        + "', which lacks some of the condition's columns");
    }

    private void purge(PlannedTable table, TableRunner writer, String condition, Session session) {
        Purge purge = new Purge(table.delta(), session);
        List<TableRunner> readers = planner.readersOf(table).stream()
                .map(reader -> runners.require(reader.name()))
                .toList();
        // Readers of a hub's table stop at its frontier, which a pull moves on.
        boolean pulls = !readers.isEmpty()
                && table.delta().log().known().txnVersion(LogKeys.FRONTIER).isPresent();
        catchUp.accept(Stream.concat(pulls ? Stream.of(writer) : Stream.empty(), readers.stream())
                .toList());
        if (!dependents.readers(table).stream().allMatch(purge::spares)) {
            throw new SiltException(
                    "The rows are deleted, but %s has yet to read the old versions that hold them. Run this again once it has."
                            .formatted(readers.stream().map(TableRunner::name).collect(joining(" or "))));
        }
        // An aggregate over the feed holds each row and its retraction until they are netted.
        readers.stream()
                .filter(reader -> reader.definition().spec().reading().changeFeed())
                .flatMap(reader -> runners.query(reader.name()).stream())
                .forEach(reader -> new QueryRepairs(reader)
                        .rewriteState(
                                true,
                                (plan, on) ->
                                        plan.stateTables().stream().collect(toMap(state -> state, state -> "false"))));
        Checkpoint checkpoint = dependents.checkpointOf(table);
        LastError.remove(checkpoint.folder());
        checkpoint
                .leftovers(checkpoint.folder().list(), clock.instant().minus(Purge.IN_FLIGHT))
                .forEach(file -> checkpoint.folder().locate(file).delete());
        List<Location> doubtful = purge.run(condition, clock.instant(), () -> dependents.pendingFiles(table));
        if (!doubtful.isEmpty()) {
            throw new SiltException(
                    "The rows are purged, except from %s, which a batch may be about to commit. Run this again in an hour."
                            .formatted(doubtful.get(0)));
        }
    }

    /** The tables before and after it, their quarantine tables, and where their rows came from. */
    private List<String> related(PlannedTable table) {
        Set<String> family = new LinkedHashSet<>();
        Set<String> ancestors = new HashSet<>(Set.of(table.writtenBy()));
        List<PlannedTable> written = planner.written();
        for (int i = written.size() - 1; i >= 0; i--) {
            PlannedTable.Writer writer = written.get(i).writer();
            if (writer != null && ancestors.contains(written.get(i).name())) {
                writer.streams().values().forEach(input -> ancestors.add(input.writtenBy()));
                writer.spec().from().parts().stream()
                        .filter(from -> !(from instanceof SourceSpec.FromTable))
                        .forEach(from ->
                                family.add("the source of " + writer.spec().name()));
            }
        }
        Set<String> descendants = new HashSet<>(Set.of(table.writtenBy()));
        for (PlannedTable each : written) {
            PlannedTable.Writer writer = each.writer();
            if (writer != null
                    && Stream.concat(writer.streams().values().stream(), writer.lookups().stream())
                            .anyMatch(input -> descendants.contains(input.writtenBy()))) {
                descendants.add(each.name());
            }
            boolean isRelated = ancestors.contains(each.writtenBy()) || descendants.contains(each.writtenBy());
            if (isRelated && !each.equals(table) && each.delta().log().update().exists()) {
                family.add(each.name());
            }
        }
        return List.copyOf(family);
    }
}
