package io.silt.cli;

import static java.util.Objects.requireNonNull;

import io.silt.InvalidPipelineException;
import io.silt.SiltException;
import io.silt.internal.operator.parse.SchemaInference;
import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "init",
        description = "Infers the columns of a JSON or CSV sample, and writes a three-layer pipeline for it.",
        footer = {"  silt init sample.jsonl", "  silt init export.csv --dir orders"})
final class InitCommand implements Runnable {
    @ParentCommand
    private Main main;

    @Parameters(paramLabel = "SAMPLE", description = "A file of events.")
    private Path sample;

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            description = "Where to write pipeline.yaml and its inbox. Default: here.")
    private Path folder = Path.of("");

    @Override
    public void run() {
        Path file = folder.resolve("pipeline.yaml");
        if (Files.exists(file)) {
            throw new InvalidPipelineException(file + " exists, and stays as it is. Give another --dir.");
        }
        if (!Files.isRegularFile(sample)) {
            throw new InvalidPipelineException("There is no file " + sample + ".");
        }
        try {
            Path absolute = sample.toAbsolutePath();
            String name = String.valueOf(absolute.getFileName());
            String yaml = new Starter(new SchemaInference(
                            new Location(new LocalStorage(requireNonNull(absolute.getParent())), name)))
                    .yaml();
            Path copy = Files.createDirectories(folder.resolve("inbox")).resolve(name.replaceFirst("^[._]+", ""));
            if (!Files.exists(copy)) {
                Files.copy(sample, copy);
            }
            Files.writeString(file, yaml);
        } catch (IOException e) {
            throw new SiltException("Cannot make a pipeline of " + sample + ": " + e, e);
        }
        main.terminal()
                .out()
                .println(
                        "Wrote %1$s, and put the sample into its inbox. Next:\n\n  silt run %1$s --available-now\n  silt sql %1$s \"FROM gold.summary\""
                                .formatted(file));
    }
}
