package io.silt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.SiltException;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.status.Inspection;
import io.silt.internal.status.report.ReportPage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "report",
        description = "Writes one HTML page with the graph, status, charts and quarantine samples.",
        footer = {"  silt report pipeline.yaml"})
final class ReportCommand extends PipelineCommand {
    @Option(names = "--output", paramLabel = "FILE", description = "Where to write it. Default: silt-report.html.")
    private Path output = Path.of("silt-report.html");

    @Override
    public void run() {
        try (PipelineRuntime pipeline = open()) {
            Files.write(
                    output,
                    ReportPage.of(pipeline.monitor().inspect(Inspection.Depth.REPORT))
                            .getBytes(UTF_8));
        } catch (IOException e) {
            throw new SiltException(
                    "Cannot write " + output + ". Give --output a file in a folder that exists and is writable.", e);
        }
        out().println("Wrote " + output + ".");
    }
}
