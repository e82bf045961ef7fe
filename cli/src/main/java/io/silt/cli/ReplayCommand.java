package io.silt.cli;

import io.silt.internal.admin.QuarantineReplay;
import io.silt.internal.operator.errors.Quarantine;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.status.StatusText;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "replay",
        description = "Sends a table's quarantined rows through it again, after a fix. Each goes in once.",
        footer = {
            "  silt replay pipeline.yaml silver.readings",
            "  silt replay pipeline.yaml silver.readings --reason expectation"
        })
final class ReplayCommand extends PipelineCommand {
    @Parameters(index = "1", paramLabel = "TABLE", description = "The table that rejected the rows.")
    private String table;

    @Option(
            names = "--reason",
            split = ",",
            paramLabel = "REASON",
            description = "Only rows with these reasons. Default: all.")
    private List<Quarantine.Reason> reasons = new ArrayList<>();

    @Override
    public void run() {
        try (PipelineRuntime pipeline = open()) {
            QuarantineReplay.Result result = pipeline.admin().replay(table, reasons, Interruption.watch());
            PrintWriter out = out();
            out.println("Replayed %s: %s written, %s quarantined again."
                    .formatted(StatusText.count(result.replayed(), "row"), result.written(), result.rejectedAgain()));
            if (result.left() > 0) {
                out.println("Left " + StatusText.count(result.left(), "row") + " that only silt refresh can take in.");
            }
        }
    }
}
