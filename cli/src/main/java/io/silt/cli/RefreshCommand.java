package io.silt.cli;

import static io.silt.internal.sql.Sql.commas;

import io.silt.SiltException;
import io.silt.internal.admin.Refresh;
import io.silt.internal.runtime.PipelineRuntime;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "refresh",
        description = "Rebuilds a table and those that follow it. Readers see the old rows until then.",
        footer = {
            "  silt refresh pipeline.yaml silver.readings --dry-run",
            "  silt refresh pipeline.yaml gold.device_5m --since 2025-03-01"
        })
final class RefreshCommand extends PipelineCommand {
    @Parameters(index = "1", paramLabel = "TABLE", description = "The first table to rebuild.")
    private String table;

    @Option(names = "--since", paramLabel = "TIME", description = "Keep the output from before this event time.")
    private @Nullable Instant since;

    @Option(names = "--dry-run", description = "Check it and say what would be rebuilt, but write nothing.")
    private boolean dryRun;

    @Option(names = "--force", description = "Rebuild even if a source no longer holds all of the history.")
    private boolean force;

    @Override
    public void run() {
        Refresh refresh;
        try (ProgressDisplay progress = new ProgressDisplay(main.terminal(), false);
                PipelineRuntime pipeline = main.open(pipelineFile, progress)) {
            refresh = pipeline.admin().planRefresh(new Refresh.Request(table, since, force));
            if (!dryRun && !pipeline.admin().refresh(refresh, Interruption.watch())) {
                throw new SiltException("Stopped before the end. The next run completes the rebuild.");
            }
        }
        out().println((dryRun ? "Would rebuild " : "Rebuilt ")
                + commas(refresh.steps(), step -> step.table() + (step.since() == null ? "" : " since " + step.since()))
                + ".");
    }
}
