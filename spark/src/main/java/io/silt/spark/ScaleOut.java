package io.silt.spark;

import static java.util.Objects.requireNonNull;

import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.step.JoinSpec;
import io.silt.internal.plan.TableOutline;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.storage.StorageResolver;
import java.nio.file.Path;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;

/** Some tables of a pipeline on Spark, in the pipeline's own storage, while Silt runs the rest. Opening it writes nothing. */
public final class ScaleOut {
    private final List<ChosenTable> tables;

    private ScaleOut(List<ChosenTable> tables) {
        this.tables = tables;
    }

    /**
     * Translates the chosen tables. The others may use anything that Silt can run.
     *
     * @param shared a session with Delta's extension; its settings are left as they are
     * @throws io.silt.InvalidPipelineException if the file is wrong, or a chosen table would not mean the same on Spark
     */
    public static ScaleOut open(Path file, Settings settings, List<String> chosen, SparkSession shared) {
        SparkSession spark = SparkPipeline.withSiltRules(shared.newSession());
        Environment environment = new Environment(
                settings,
                Clock.systemUTC(),
                StorageResolver.localOr(address ->
                        HadoopStorage.locate(address, spark.sparkContext().hadoopConfiguration())),
                hub -> Optional.empty(),
                BatchLimits.DEFAULT,
                progress -> {});
        try (PipelineRuntime silt = PipelineRuntime.open(
                file, environment, requireNonNull(Thread.currentThread().getContextClassLoader()))) {
            List<String> names = chosen.stream()
                    .map(name -> silt.outline(name).spec().name())
                    .toList();
            return new ScaleOut(silt.schemas().keySet().stream()
                    .filter(names::contains)
                    .map(name -> plan(silt, silt.outline(name), spark))
                    .toList());
        }
    }

    private static ChosenTable plan(PipelineRuntime silt, TableOutline outline, SparkSession spark) {
        TableSpec spec = outline.spec();
        Refusals refusals = new Refusals(spec);
        refusals.checkDefinition();
        if (!(spec.from() instanceof SourceSpec.FromTable from)) {
            throw refusals.at("from", "it reads tables only here. Let Silt land the files in a table of their own");
        }
        Map<String, TableOutline> inputs = new HashMap<>();
        JoinSpec join = spec.steps().join();
        TableOnSpark table = new TableOnSpark(
                spec,
                outline.schema(),
                input(silt, from.table(), refusals, "from", inputs),
                join == null ? null : input(silt, join.table(), refusals, "join.table", inputs));
        new Translation(table, new PlannedInputs(spark)).rows();
        return new ChosenTable(spark, outline, table, inputs);
    }

    private static TableOnSpark input(
            PipelineRuntime silt, String name, Refusals refusals, String key, Map<String, TableOutline> inputs) {
        if (silt.schemas().keySet().stream().noneMatch(name::equalsIgnoreCase)) {
            throw refusals.at(key, "it reads no quarantine tables");
        }
        TableOutline input = silt.outline(name);
        inputs.put(input.spec().name(), input);
        return new TableOnSpark(input.spec(), input.schema(), null, null);
    }

    /**
     * Takes the tables from whoever has them, and rebuilds them from what their sources hold now.
     *
     * @param force whether to go ahead although a source has expired rows
     */
    public void refresh(boolean force) {
        tables.forEach(table -> table.requireRebuildable(force));
        tables.forEach(ChosenTable::rebuild);
    }

    /** Drains what is there now through the tables, whatever their triggers. */
    public void runAvailableNow() {
        createMissing();
        tables.forEach(table ->
                Queries.runTogether(List.of(() -> table.start(TriggerSpec.Simple.AVAILABLE_NOW)), () -> false));
    }

    /** Runs the tables on their triggers, until it is told to stop, one fails or all have ended. */
    public void run(BooleanSupplier stop) {
        createMissing();
        Queries.runTogether(
                tables.stream()
                        .<Supplier<StreamingQuery>>map(table -> () -> table.start(table.trigger()))
                        .toList(),
                stop);
    }

    private void createMissing() {
        List<ChosenTable> missing =
                tables.stream().filter(table -> !table.exists()).toList();
        tables.stream().filter(table -> !missing.contains(table)).forEach(ChosenTable::requireResumable);
        missing.forEach(table -> table.requireRebuildable(false));
        missing.forEach(ChosenTable::rebuild);
    }
}
