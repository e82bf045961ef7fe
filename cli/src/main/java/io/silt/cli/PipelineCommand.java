package io.silt.cli;

import io.silt.internal.runtime.PipelineRuntime;
import java.io.PrintWriter;
import java.nio.file.Path;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** A command whose first argument is a pipeline file. */
abstract class PipelineCommand implements Runnable {
    @ParentCommand
    Main main;

    @Parameters(index = "0", paramLabel = "PIPELINE", description = "The pipeline file.")
    Path pipelineFile;

    /** Opens the pipeline, for a command that shows no progress. */
    PipelineRuntime open() {
        return main.open(pipelineFile, progress -> {});
    }

    PrintWriter out() {
        return main.terminal().out();
    }

    /** Prints the result of a query on the pipeline's tables. */
    void print(String query, ResultFormat format) {
        try (PipelineRuntime pipeline = open()) {
            pipeline.adhoc().query(query, (session, prepared) -> format.print(session, prepared, out()));
        }
    }
}
