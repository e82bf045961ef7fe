package io.silt.spark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.step.JoinSpec;
import io.silt.internal.pipeline.yaml.PipelineFile;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.schema.Schema;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;

/** A pipeline file as Spark streaming queries, one for each table. Opening it writes nothing. */
public final class SparkPipeline {
    private final SparkSession spark;
    private final SparkLayout layout;
    private final Map<String, TableOnSpark> tables = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    private SparkPipeline(PipelineSpec spec, Settings settings, Path root, SparkSession shared) {
        spec.tables().forEach(table -> new Refusals(table).checkDefinition());
        this.layout = new SparkLayout(spec, root);
        this.spark = withSiltRules(shared.newSession());
        // Silt's own planner finds the pipeline's mistakes, the order of its tables and their columns.
        try (PipelineRuntime silt = new PipelineRuntime(spec, Environment.of(settings))) {
            silt.schemas()
                    .forEach((name, schema) -> spec.tables().stream()
                            .filter(table -> table.name().equals(name))
                            .forEach(table -> plan(table, schema)));
        }
    }

    /**
     * Translates a pipeline file.
     *
     * @param root the folder for Spark's tables and checkpoints
     * @param spark a session with Delta's extension; its settings are left as they are
     * @throws io.silt.InvalidPipelineException if the file is wrong, or would not mean the same on Spark
     */
    public static SparkPipeline open(Path file, Settings settings, Path root, SparkSession spark) {
        return new SparkPipeline(
                PipelineFile.read(file, settings, SparkPipeline.class.getClassLoader()), settings, root, spark);
    }

    static SparkSession withSiltRules(SparkSession spark) {
        spark.conf().set("spark.sql.session.timeZone", "UTC");
        spark.conf().set("spark.sql.ansi.doubleQuotedIdentifiers", true);
        spark.conf().set("spark.sql.parser.escapedStringLiterals", true);
        // Otherwise a join drops rows with a null key before they can move the watermark.
        spark.conf().set("spark.sql.constraintPropagation.enabled", false);
        return spark;
    }

    private void plan(TableSpec spec, Schema schema) {
        JoinSpec join = spec.steps().join();
        TableOnSpark table = new TableOnSpark(
                spec,
                schema,
                spec.from() instanceof SourceSpec.FromTable from ? upstream(from.table(), spec, "from") : null,
                join == null ? null : upstream(join.table(), spec, "join.table"));
        new Translation(table, new PlannedInputs(spark)).rows();
        tables.put(spec.name(), table);
    }

    private TableOnSpark upstream(String name, TableSpec reader, String key) {
        TableOnSpark table = tables.get(name);
        if (table == null) {
            throw new Refusals(reader).at(key, "it keeps no quarantine tables, so there is no " + name);
        }
        return table;
    }

    /** Drains what is there now through every table, whatever its trigger. */
    public void runAvailableNow() {
        createTables();
        tables.values().stream()
                .collect(groupingBy(TableOnSpark::depth, TreeMap::new, toList()))
                .values()
                .forEach(layer -> runTogether(layer, table -> TriggerSpec.Simple.AVAILABLE_NOW, () -> false));
    }

    /** Runs every table on its trigger, until it is told to stop, one fails or all have ended. */
    public void run(BooleanSupplier stop) {
        createTables();
        runTogether(List.copyOf(tables.values()), table -> table.output().trigger(), stop);
    }

    /** The queries that are running now. */
    public List<StreamingQuery> queries() {
        return List.of(spark.streams().active());
    }

    private void createTables() {
        layout.claim();
        tables.values().forEach(table -> new TableWriter(table, layout).createIfAbsent(spark));
    }

    private void runTogether(
            List<TableOnSpark> together, Function<TableSpec, TriggerSpec> trigger, BooleanSupplier stop) {
        Queries.runTogether(
                together.stream()
                        .<Supplier<StreamingQuery>>map(table -> () -> start(table, trigger.apply(table.spec())))
                        .toList(),
                stop);
    }

    private StreamingQuery start(TableOnSpark table, TriggerSpec trigger) {
        return new Refusals(table.spec())
                .analysed(
                        "from",
                        () -> new TableWriter(table, layout)
                                .start(new Translation(table, new StoredInputs(spark, layout)).rows(), trigger));
    }
}
