package io.silt.cli;

import io.silt.internal.admin.Erasure;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.status.StatusText;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "delete",
        description = "Deletes rows from one table. Streams carry on.",
        footer = {"  silt delete pipeline.yaml silver.readings --where \"deviceId = 'pump-3'\""})
final class DeleteCommand extends PipelineCommand {
    @Parameters(index = "1", paramLabel = "TABLE", description = "The table, which may be a raw or a quarantine table.")
    private String table;

    @Option(
            names = "--where",
            required = true,
            paramLabel = "CONDITION",
            description = "The rows to delete, in DuckDB's SQL.")
    private String where;

    @Option(
            names = "--purge",
            description =
                    "Also remove them from old versions, change files, statistics and state. This ends time travel to earlier versions.")
    private boolean purge;

    @Override
    public void run() {
        try (PipelineRuntime pipeline = open()) {
            Erasure.Result result = pipeline.admin().delete(table, where, purge, Interruption.watch());
            PrintWriter out = out();
            out.println("Deleted %s from %s%s"
                    .formatted(
                            StatusText.count(result.rows(), "row"),
                            table,
                            purge ? ", and purged its past." : ". Old versions still hold them."));
            if (!result.untouched().isEmpty()) {
                out.println("Not touched, and may hold the same data: " + String.join(", ", result.untouched()) + ".");
            }
        }
    }
}
