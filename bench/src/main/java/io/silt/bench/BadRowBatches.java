package io.silt.bench;

import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** Prints the milliseconds of each warm batch of one table, which has an expression that some rows fail. */
final class BadRowBatches {
    /** The steps around the expression, by name. */
    static final Map<String, String> STEPS = Map.of(
            "sql", "sql: \"SELECT *, %s AS level FROM input\"",
            "expect", "expect: {charged: \"%s >= 0\"}",
            "aggregate", "groupBy: site, aggregate: {level: \"sum(%s)\"}, outputMode: update");

    private BadRowBatches() {}

    /** The arguments: a folder, a step, the battery levels below which a row fails, the batches, and their size. */
    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        String cast = "if(battery < " + arguments[2] + ", eventId, battery::VARCHAR)::INTEGER";
        Path file = Workload.pipeline(
                folder,
                "storage: lake\ntables: {readings: {from: {%s}, parse: {columns: {%s}}, %s}}"
                        .formatted(
                                Workload.FILES,
                                Workload.COLUMNS,
                                STEPS.getOrDefault(arguments[1], "").formatted(cast)));
        Environment environment = Environment.of(new Settings(Map.of()))
                .withListener(
                        batch -> System.out.println(batch.timing().duration().toNanos() / 1e6));
        Workload workload = new Workload();
        try (PipelineRuntime pipeline = PipelineRuntime.open(file, environment, BadRowBatches.class.getClassLoader())) {
            for (int left = Integer.parseInt(arguments[3]); left > 0; left--) {
                workload.deliver(folder, Integer.parseInt(arguments[4]));
                pipeline.executor().runDue(() -> false);
            }
        }
    }
}
