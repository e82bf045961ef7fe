package io.silt.cli;

import io.silt.internal.runtime.PipelineRuntime;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "optimize",
        description = "Merges small files now. It is safe while the pipeline runs.",
        footer = {"  silt optimize pipeline.yaml", "  silt optimize pipeline.yaml bronze.events"})
final class OptimizeCommand extends PipelineCommand {
    @Parameters(index = "1", arity = "0..1", paramLabel = "TABLE", description = "One table. Default: all.")
    private @Nullable String table;

    @Override
    public void run() {
        try (PipelineRuntime pipeline = open()) {
            pipeline.admin()
                    .maintenance()
                    .optimize(table, Interruption.watch())
                    .forEach((name, result) -> out().println(name
                            + (result.removed() == 0
                                    ? ": nothing to merge."
                                    : ": merged %s files into %s.".formatted(result.removed(), result.added()))));
        }
    }
}
