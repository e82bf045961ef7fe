package io.silt.cli;

import io.silt.internal.admin.Maintenance;
import io.silt.internal.delta.maintenance.Vacuum;
import io.silt.internal.runtime.PipelineRuntime;
import java.io.PrintWriter;
import java.time.Duration;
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
            Vacuum.Options options = new Vacuum.Options(retain, dryRun, garbage -> {
                if (dryRun) {
                    out.println(garbage.file());
                }
            });
            for (Maintenance.Vacuumed result :
                    pipeline.admin().maintenance().vacuum(table, options, Interruption.watch())) {
                out.println("%s: %s %s data files (%s) and %s log files."
                        .formatted(
                                result.table(),
                                dryRun ? "would remove" : "removed",
                                result.dataFiles(),
                                FileUtils.byteCountToDisplaySize(result.dataBytes()),
                                result.logFiles()));
            }
        }
    }
}
