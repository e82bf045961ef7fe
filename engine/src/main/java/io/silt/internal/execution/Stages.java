package io.silt.internal.execution;

import static java.util.Objects.requireNonNull;

import io.silt.InvalidPipelineException;
import io.silt.SiltException;
import io.silt.internal.checkpoint.Checkpoint;
import io.silt.internal.delta.log.TransactionLog;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.plan.Layout;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.Planner;
import io.silt.internal.plan.Sources;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Database;
import io.silt.internal.util.Suggestion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Builds the stage of each table, and connects it to its sources and outputs. */
public final class Stages {
    private final PipelineSpec pipeline;
    private final Layout layout;
    private final Planner planner;
    private final Database database;
    private final Environment environment;
    private final Map<String, Stage> stages = new LinkedHashMap<>();

    public Stages(PipelineSpec pipeline, Layout layout, Planner planner, Database database, Environment environment) {
        this.pipeline = pipeline;
        this.layout = layout;
        this.planner = planner;
        this.database = database;
        this.environment = environment;
        for (PlannedTable table : planner.tables()) {
            PlannedTable.Writer writer = table.writer();
            if (writer != null) {
                stages.put(
                        table.name(),
                        writer.spec().from() instanceof SourceSpec.FromHub hub
                                ? new HubStage(table, hub, layout, database, environment)
                                : query(table, writer));
            }
        }
    }

    /** Each stage after those that it reads. */
    public List<Stage> all() {
        return List.copyOf(stages.values());
    }

    /** The tables that take what the trigger of a hub delivers. */
    public List<HubStage> deliveredTo(String hub) {
        Map<String, List<HubStage>> byConnection = new HashMap<>();
        for (Stage stage : all()) {
            if (stage.definition().spec().from() instanceof SourceSpec.FromEventHubs from
                    && from.name().equalsIgnoreCase(hub)) {
                byConnection
                        .computeIfAbsent(from.connection(), absent -> new ArrayList<>())
                        .add((HubStage) stage);
            }
        }
        // Hubs in two namespaces can share a name, and the trigger listens on the default connection.
        if (byConnection.containsKey(SourceSpec.FromEventHubs.DEFAULT_CONNECTION)) {
            byConnection.keySet().retainAll(Set.of(SourceSpec.FromEventHubs.DEFAULT_CONNECTION));
        }
        if (byConnection.size() > 1) {
            throw new SiltException("Several connections have a hub '" + hub
                    + "', and none is the trigger's. Give that one 'connection: "
                    + SourceSpec.FromEventHubs.DEFAULT_CONNECTION + "'.");
        }
        if (byConnection.isEmpty()) {
            throw new SiltException("No table of the pipeline reads the event hub '" + hub
                    + "', so its events have nowhere to go. Add one with from: {eventHubs: {name: " + hub + "}}.");
        }
        return byConnection.values().iterator().next();
    }

    public Stage require(String table) {
        return stages.values().stream()
                .filter(stage -> stage.name().equalsIgnoreCase(table))
                .findFirst()
                .orElseThrow(() -> new InvalidPipelineException(
                        "The pipeline has no table '" + table + "'. " + Suggestion.forName(table, stages.keySet())));
    }

    /** The tables that stream from a table, directly or not. */
    public List<Stage> after(Stage first) {
        return planner.descendants(first.name()).stream()
                .map(table -> require(table.name()))
                .toList();
    }

    /** Like {@link #after}, without the tables on Spark and those that follow them. */
    public List<Stage> afterUpToSpark(Stage first) {
        List<Stage> reached = new ArrayList<>(after(first));
        after(first).stream().filter(stage -> stage.gate().isOnSpark()).forEach(stage -> {
            reached.remove(stage);
            reached.removeAll(after(stage));
        });
        return reached;
    }

    private Stage query(PlannedTable table, PlannedTable.Writer writer) {
        TableSpec spec = writer.spec();
        Checkpoint checkpoint = new Checkpoint(layout.checkpoint(spec));
        Outputs outputs = new Outputs(
                table,
                planner.open(layout.quarantine(spec)),
                checkpoint,
                location -> new TransactionLog(location, database, environment.clock()),
                environment.settings());
        return new QueryStage(writer, inputs(table, writer), checkpoint, outputs, database.newSession(), environment);
    }

    /** New sources for a table's inputs. */
    public Map<String, Source> sources(PlannedTable table) {
        return new Sources(table, planner, layout, pipeline.openEnded())
                .open(
                        environment.limits(),
                        name -> !stages.containsKey(name) || require(name).isDrained());
    }

    private QueryStage.Inputs inputs(PlannedTable table, PlannedTable.Writer writer) {
        List<String> elsewhere = writer.streams().values().stream()
                .map(PlannedTable::writtenBy)
                .filter(name -> !stages.containsKey(name))
                .toList();
        if (!elsewhere.isEmpty()
                && requireNonNull(writer.plan()).watermarks().values().stream()
                        .anyMatch(watermark -> watermark.idle() != null)) {
            throw writer.spec()
                    .origin()
                    .invalid(
                            "watermark.idle",
                            "only its source can tell silence from an outage. Define " + elsewhere.get(0)
                                    + " in the same session first");
        }
        return new QueryStage.Inputs(
                sources(table),
                new Sources(table, planner, layout, pipeline.openEnded()).identity(),
                elsewhere.isEmpty()
                        ? writer.streams().values().stream()
                                .map(input -> require(input.writtenBy()))
                                .toList()
                        : null,
                writer.lookups().stream()
                        .map(PlannedTable::writtenBy)
                        .filter(stages::containsKey)
                        .map(this::require)
                        .toList());
    }
}
