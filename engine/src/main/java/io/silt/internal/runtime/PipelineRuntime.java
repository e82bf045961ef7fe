package io.silt.internal.runtime;

import static java.util.stream.Collectors.toSet;

import io.silt.InvalidPipelineException;
import io.silt.SiltException;
import io.silt.internal.adhoc.BatchQuery;
import io.silt.internal.adhoc.Catalog;
import io.silt.internal.admin.CompatibilityCheck;
import io.silt.internal.admin.Dependents;
import io.silt.internal.admin.Erasure;
import io.silt.internal.admin.Maintenance;
import io.silt.internal.admin.QuarantineReplay;
import io.silt.internal.admin.Refresh;
import io.silt.internal.execution.Environment;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.IngestRunner;
import io.silt.internal.execution.QueryRunner;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.execution.TableRunners;
import io.silt.internal.ingest.HubMove;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.operator.Quarantine;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.yaml.PipelineFile;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.Planner;
import io.silt.internal.plan.StorageLayout;
import io.silt.internal.plan.TableOutline;
import io.silt.internal.scheduler.Scheduler;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import io.silt.internal.status.Inspection;
import io.silt.internal.status.Inspector;
import io.silt.internal.status.StatusReader;
import io.silt.internal.status.TableStatus;
import io.silt.internal.util.Threads;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A checked pipeline, ready to run. Opening it writes nothing. Thread-safe. */
public final class PipelineRuntime implements AutoCloseable {
    private static final Duration MAINTENANCE_PAUSE = Duration.ofSeconds(10);

    private final Environment environment;
    private final Database database;
    private final Planner planner;
    private final TableRunners runners;
    private final Maintenance maintenance;
    private final Dependents dependents;
    private final StatusReader statusReader;
    private final Scheduler scheduler = new Scheduler();

    /** Plans the tables, or fails with {@link InvalidPipelineException}. */
    public PipelineRuntime(PipelineSpec spec, Environment environment) {
        this.environment = environment;
        StorageLayout layout = new StorageLayout(spec, environment.storage());
        this.database =
                new Database(environment.settings().get(Database.MEMORY_LIMIT).orElse(null));
        try {
            this.planner = new Planner(spec, layout, database, environment.clock());
            this.dependents = new Dependents(planner, layout, database, environment.clock());
            this.maintenance = new Maintenance(planner, dependents, database, environment.clock());
            this.runners = new TableRunners(spec, layout, planner, database, environment);
            this.statusReader = new StatusReader(runners, layout, database, environment.clock());
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    public static PipelineRuntime open(Path file, Environment environment, ClassLoader userCode) {
        return new PipelineRuntime(PipelineFile.read(file, environment.settings(), userCode), environment);
    }

    /** The columns of each table, in the order in which the tables run. */
    public Map<String, Schema> schemas() {
        Map<String, Schema> schemas = new LinkedHashMap<>();
        planner.tables().stream()
                .filter(table -> table.writer() != null)
                .forEach(table -> schemas.put(table.name(), table.streamSchema().schema()));
        return schemas;
    }

    /** What another engine must know to run a table. */
    public TableOutline outline(String table) {
        return TableOutline.of(planner.planned(runners.require(table).name()), dependents.layout());
    }

    /** Drains what is there now through every table, whatever its trigger; false if it was stopped first. */
    public boolean runAvailableNow(BooleanSupplier stop) {
        requireOwn(runners.all());
        return maintained(runners.all(), stop, () -> scheduler.catchUp(runners.all(), stop));
    }

    /** Runs every table on its trigger, until it is told to stop or one fails. */
    public void run(BooleanSupplier stop) {
        run(runners.all(), stop);
    }

    private void run(List<TableRunner> some, BooleanSupplier stop) {
        requireOwn(some);
        AtomicBoolean ended = new AtomicBoolean();
        BooleanSupplier over = () -> ended.get() || stop.getAsBoolean();
        CompletableFuture<Void> upkeep = CompletableFuture.runAsync(
                () -> {
                    while (!over.getAsBoolean()) {
                        Threads.sleepUnless(over, MAINTENANCE_PAUSE);
                        maintenance.runDue(some, over);
                    }
                },
                task -> Threads.daemon("silt-maintenance", task).start());
        try {
            scheduler.run(some, stop);
        } finally {
            ended.set(true);
            upkeep.join();
        }
        maintenance.runDue(some, stop);
    }

    // A table that keeps failing must not leave the others to decay.
    private boolean maintained(List<TableRunner> some, BooleanSupplier stop, BooleanSupplier work) {
        try {
            return work.getAsBoolean();
        } finally {
            maintenance.runDue(some, stop);
        }
    }

    /** Checks all before any runs, so that a pipeline in the wrong storage writes nothing there. */
    private static void requireOwn(List<TableRunner> some) {
        some.forEach(runner -> Failures.naming(runner.name(), runner.ownership()::requireOwn));
    }

    private void requireNotOnSpark(String table) {
        Failures.naming(table, runners.require(table).ownership()::requireNotOnSpark);
    }

    public Maintenance maintenance() {
        requireOwn(runners.all());
        return maintenance;
    }

    public void setPaused(String table, boolean paused) {
        runners.require(table).ownership().setPaused(paused);
    }

    /** What each table would do with what the storage holds. This writes nothing. */
    public List<CompatibilityCheck> checkCompatibility() {
        return scheduler.exclusively(() -> CompatibilityCheck.of(runners, dependents.layout(), planner.specs()));
    }

    /** Deletes the rows of a table that meet a condition; with {@code purge}, from its past and its state too. */
    public Erasure.Result delete(String table, String where, boolean purge, BooleanSupplier stop) {
        PlannedTable planned = planner.requireWritten(table);
        requireNotOnSpark(planned.writtenBy());
        if (purge) {
            // A purge removes old versions, and nothing here tells which of them Spark has yet to read.
            planner.readersOf(planned).forEach(reader -> requireNotOnSpark(reader.name()));
        }
        requireOwn(runners.all());
        Erasure erasure = new Erasure(
                planner,
                runners,
                dependents,
                database,
                environment.clock(),
                readers -> scheduler.catchUp(readers, stop));
        return scheduler.exclusively(() -> erasure.delete(planned, where, purge));
    }

    /** Whether a table that another engine writes has changed its columns, so that the pipeline must be opened again. */
    public boolean isOutdated() {
        return planner.written().stream()
                .flatMap(table -> Optional.ofNullable(table.writer()).stream())
                .flatMap(writer -> writer.streams().values().stream())
                .map(PlannedTable::asInput)
                .anyMatch(input -> input.isOutdatedBy(input.table().log().known()));
    }

    /** Where each table stands. This writes nothing, and does not wait for a run. */
    public List<TableStatus> status() {
        return planner.tables().stream()
                .filter(table -> table.writer() != null)
                .map(statusReader::of)
                .toList();
    }

    /** Like {@link #status}, with the reasons. This downloads state and quarantined rows. */
    public Inspection inspect(Inspection.Depth depth) {
        return new Inspector(planner, runners, statusReader, dependents.layout(), database, depth)
                .inspect(environment.clock().instant());
    }

    /** Runs, once, every table whose trigger is due. Returns whether any did something. */
    public boolean runDue(BooleanSupplier stop) {
        return scheduler.runDue(runners.all(), stop);
    }

    /** Like {@link #runDue}, followed by the maintenance that is due. */
    public boolean runDueAndMaintain(BooleanSupplier stop) {
        return maintained(runners.all(), stop, () -> runDue(stop));
    }

    /** Like {@link #run}, for one table. */
    public void runTable(String table, BooleanSupplier stop) {
        run(only(table), stop);
    }

    /** Like {@link #runAvailableNow}, for one table. */
    public void catchUpTable(String table, BooleanSupplier stop) {
        scheduler.catchUp(only(table), stop);
    }

    private List<TableRunner> only(String table) {
        TableRunner runner = runners.require(table);
        // A table that reads a hub through steps comes with its landing table, which shares its definition.
        return runners.all().stream()
                .filter(each -> each.definition()
                        .spec()
                        .origin()
                        .equals(runner.definition().spec().origin()))
                .toList();
    }

    /** Commits a delivery whose namespace is not known, and is taken to be the connection's. */
    public boolean ingest(String hub, String partition, List<HubEvent> events) {
        return ingest(hub, null, partition, events);
    }

    /**
     * Commits events that the Functions host delivered, to every table that this hub lands in. One that fails does not
     * keep them from the others.
     *
     * @return whether any of them was new
     */
    public boolean ingest(String hub, @Nullable String namespace, String partition, List<HubEvent> events) {
        long written = 0;
        List<SiltException> failures = new ArrayList<>();
        for (IngestRunner runner : runners.deliveredTo(hub)) {
            try {
                written += runner.ingest(namespace, partition, events);
                runner.ownership().errors().clear();
            } catch (RuntimeException e) {
                failures.add(Failures.noted(runner, e));
            }
        }
        Failures.throwAny(failures);
        return written > 0;
    }

    /** Accepts the event hub that a table's connection now leads to, in place of the one that it holds. */
    public HubMove moveHub(String table, boolean sameEvents) {
        TableRunner named = runners.require(table);
        List<TableRunner> landings = (named instanceof IngestRunner ? List.of(named) : only(table))
                .stream()
                        .filter(runner -> runner.definition().spec().from() instanceof SourceSpec.FromEventHubs)
                        .toList();
        if (landings.size() != 1) {
            throw new InvalidPipelineException(
                    landings.isEmpty()
                            ? named.name() + " reads no event hub. Name the table that has 'eventHubs'."
                            : named.name() + " reads several event hubs. Name one of "
                                    + landings.stream().map(TableRunner::name).toList() + ".");
        }
        requireOwn(landings);
        IngestRunner stage = (IngestRunner) landings.get(0);
        HubMove move = Failures.naming(stage.name(), () -> stage.ingestor().move(sameEvents));
        stage.ownership().errors().clear();
        return move;
    }

    /** After {@link #ingest}: runs the default-trigger tables that follow a hub, unless someone else is. */
    public void runDownstream(BooleanSupplier stop) {
        Set<TableRunner> following = runners.all().stream()
                .filter(runner -> runner.definition().spec().from() instanceof SourceSpec.FromEventHubs)
                .flatMap(hub -> runners.after(hub).stream())
                .collect(toSet());
        scheduler.runUntilIdle(
                runners.all().stream()
                        .filter(runner -> following.contains(runner) && runner.trigger() == TriggerSpec.Simple.DEFAULT)
                        .toList(),
                stop);
    }

    /** Checks the rebuilding of a table and those that stream from it. This writes nothing. */
    public Refresh planRefresh(Refresh.Request request) {
        TableRunner first = runners.require(request.table());
        return scheduler.exclusively(() -> new Refresh(
                request,
                Stream.concat(Stream.of(first), runners.afterUpToSpark(first).stream())
                        .toList()));
    }

    /** Each table keeps its old rows until its new ones are complete. False if this was stopped; any later run completes it. */
    public boolean refresh(Refresh refresh, BooleanSupplier stop) {
        requireOwn(runners.all());
        refresh.tables().stream()
                .filter(runner ->
                        !runner.ownership().isOpen() && !runner.ownership().wasOnSpark())
                .findFirst()
                .ifPresent(runner -> {
                    throw new SiltException(runner.name() + " is paused. Resume it first.");
                });
        if (refresh.steps().stream().anyMatch(step -> step.since() != null)) {
            // What is unread but older than that time would be left out of the rebuild.
            scheduler.catchUp(
                    scheduler.exclusively(() -> refresh.tables().stream()
                            .filter(runner ->
                                    CompatibilityCheck.of(runner).verdict() == CompatibilityCheck.Verdict.CONTINUE)
                            .toList()),
                    stop);
        }
        scheduler.exclusively(refresh::start);
        return scheduler.catchUp(refresh.tables(), stop);
    }

    /** Plans and runs a whole refresh. */
    public boolean refresh(String table, BooleanSupplier stop) {
        return refresh(planRefresh(new Refresh.Request(table)), stop);
    }

    /** Sends a table's quarantined rows through it again: those with some reasons, or without any, all. */
    public QuarantineReplay.Result replay(String table, List<Quarantine.Reason> reasons, BooleanSupplier stop) {
        String name = planner.requireWritten(table).writtenBy();
        requireNotOnSpark(name);
        requireOwn(runners.all());
        if (!(runners.require(name) instanceof QueryRunner runner)) {
            throw new InvalidPipelineException(name + " takes every event, so it has no quarantine.");
        }
        return scheduler.exclusively(() -> Failures.naming(
                name,
                () -> runner.repairs()
                        .replay(
                                planner.planned(name + TableSpec.QUARANTINE_SUFFIX)
                                        .delta(),
                                reasons.stream().map(String::valueOf).toList(),
                                stop)));
    }

    /** Starts one table over, for the runs that follow to rebuild. */
    public void restartTable(String table) {
        List<TableRunner> one = List.of(runners.require(table));
        requireOwn(one);
        scheduler.exclusively(() -> new Refresh(new Refresh.Request(table), one).start());
    }

    /** Runs a table's steps once, over all that its inputs hold now. Nothing is checkpointed. */
    public BatchQuery batchQuery(String table) {
        return new BatchQuery(planner, table, database, environment.clock());
    }

    /** Hands {@code reader} a session in which the tables that a query names are views, and the query to run there. */
    public void query(String sql, BiConsumer<Session, String> reader) {
        // A database of its own keeps its views, and whatever the query changes, from the running tables.
        try (Database own = new Database(
                        environment.settings().get(Database.MEMORY_LIMIT).orElse(null));
                Session session = own.newSession()) {
            reader.accept(session, new Catalog(planner, session).prepare(sql));
        }
    }

    @Override
    public void close() {
        try (database) {
            scheduler.exclusively(() -> runners.all().forEach(TableRunner::close));
        }
    }
}
