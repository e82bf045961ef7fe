package io.silt.cli;

import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.status.Inspection;
import io.silt.internal.status.StatusText;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Says where each table stands, and why one is empty or stuck. Writes nothing.",
        footer = {"  silt status pipeline.yaml", "  silt status pipeline.yaml --json"})
final class StatusCommand extends PipelineCommand {
    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Override
    public void run() {
        try (PipelineRuntime pipeline = open()) {
            Inspection inspection = pipeline.monitor().inspect(Inspection.Depth.STATUS);
            if (json) {
                out().println(inspection.toJson());
            } else {
                inspection.tables().forEach(this::print);
            }
        }
    }

    private void print(Inspection.Table table) {
        PrintWriter out = out();
        String why = table.why();
        out.println(
                table.name() + " [" + StatusText.of(table.condition()) + "]" + (why == null ? "" : " " + plain(why)));
        StatusText.figures(table.facts()).forEach((label, value) -> out.printf("  %-12s %s%n", label, plain(value)));
        out.println();
    }

    /** An error can quote an event, whose control characters would reach the terminal. */
    private static String plain(String text) {
        return text.replaceAll("\\p{Cc}+", " ");
    }
}
