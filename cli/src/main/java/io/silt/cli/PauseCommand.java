package io.silt.cli;

import io.silt.internal.runtime.PipelineRuntime;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "pause",
        description = "Stops one table, wherever it runs, until silt resume. Its input waits.",
        footer = {"  silt pause pipeline.yaml gold.device_5m"})
class PauseCommand extends PipelineCommand {
    @Parameters(index = "1", paramLabel = "TABLE", description = "The table.")
    private String table;

    @Override
    public void run() {
        boolean pauses = !(this instanceof Resume);
        try (PipelineRuntime pipeline = open()) {
            pipeline.admin().setPaused(table, pauses);
        }
        out().println((pauses ? "Paused " : "Resumed ") + table + ". Running processes notice within ten seconds.");
    }

    @Command(
            name = "resume",
            description = "Lets a paused table run again.",
            footer = {"  silt resume pipeline.yaml gold.device_5m"})
    static final class Resume extends PauseCommand {}
}
