package io.silt.cli;

import io.silt.internal.admin.Maintenance;
import io.silt.internal.runtime.PipelineRuntime;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "vacuum",
        description = "Removes the data, log and state files that nobody needs any more.",
        footer = {
            "  silt vacuum pipeline.yaml --dry-run",
            "  silt vacuum pipeline.yaml bronze.events --retain \"14 days\""
        })
final class VacuumCommand extends PipelineCommand {
    @Parameters(index = "1", arity = "0..1", paramLabel = "TABLE", description = "One table. Default: all.")
    private @Nullable String table;

    @Option(names = "--dry-run", description = "List the files, and remove nothing.")
    private boolean dryRun;

    @Option(
            names = "--retain",
            paramLabel = "DURATION",
            description =
                    "How long replaced data files stay for time travel. Default: the table's property, or 7 days.")
    private @Nullable Duration retain;

    @Override
    public void run() {
        PrintWriter out = out();
        try (PipelineRuntime pipeline = open()) {
            for (Maintenance.Vacuumed result :
                    pipeline.admin().maintenance().vacuum(table, retain, dryRun, Interruption.watch())) {
                if (dryRun) {
                    Stream.concat(result.data().stream(), result.log().stream()).forEach(out::println);
                }
                out.println("%s: %s %s data files (%s) and %s log files."
                        .formatted(
                                result.table(),
                                dryRun ? "would remove" : "removed",
                                result.data().size(),
                                FileUtils.byteCountToDisplaySize(result.dataBytes()),
                                result.log().size()));
            }
        }
    }
}
