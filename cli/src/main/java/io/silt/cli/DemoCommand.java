package io.silt.cli;

import static java.util.Objects.requireNonNull;

import io.silt.InvalidPipelineException;
import io.silt.SiltException;
import io.silt.internal.runtime.PipelineRuntime;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "demo",
        description = "Writes an example pipeline and sample telemetry, runs it, and shows Gold.",
        footer = {"  silt demo", "  silt demo --dir playground"})
final class DemoCommand implements Runnable {
    private static final Instant START = Instant.parse("2025-03-01T10:00:00Z");
    private static final int FILES = 6;
    private static final int EVENTS_PER_FILE = 3000;
    private static final String GOLD = "SELECT * FROM gold.device_5m ORDER BY window_start DESC, deviceId LIMIT 10";
    // The archive's launchers are on the PATH, and a checkout's is not.
    private static final String LAUNCHER = System.getProperty("silt.launcher", "./silt");

    @ParentCommand
    private Main main;

    @Option(names = "--dir", paramLabel = "DIR", description = "Where to write. Default: silt-demo.")
    private Path folder = Path.of("silt-demo");

    @Override
    public void run() {
        Path file = folder.resolve("pipeline.yaml");
        try {
            writeSample(file);
        } catch (IOException e) {
            throw new SiltException("Cannot write the demo to " + folder + ": " + e, e);
        }
        ProgressDisplay progress = new ProgressDisplay(main.terminal(), false);
        try (PipelineRuntime pipeline = main.open(file, progress)) {
            try (progress) {
                pipeline.executor().runAvailableNow(Interruption.watch());
            }
            PrintWriter out = main.terminal().out();
            out.println("\nThe latest windows of gold.device_5m:\n");
            pipeline.adhoc().query(GOLD, (session, query) -> ResultFormat.TABLE.print(session, query, out));
            out.println("\nThe tables are in " + folder.resolve("lake") + ". See what was rejected, and why:\n");
            out.println(
                    "  " + LAUNCHER + " sql " + file + " \"SELECT reason, detail FROM silver.readings_quarantine\"");
        }
    }

    private void writeSample(Path file) throws IOException {
        byte[] pipeline;
        try (InputStream resource = requireNonNull(DemoCommand.class.getResourceAsStream("demo.yaml"))) {
            pipeline = resource.readAllBytes();
        }
        if (Files.exists(file) && !Arrays.equals(Files.readAllBytes(file), pipeline)) {
            throw new InvalidPipelineException(file
                    + " is not the demo's, and stays as it is. Run it with silt run, or give the demo another --dir.");
        }
        Path inbox = Files.createDirectories(folder.resolve("inbox"));
        Files.write(file, pipeline);
        Telemetry telemetry = new Telemetry(START, Duration.ofMillis(200), 5, 1);
        for (int number = 0; number < FILES; number++) {
            List<String> events = Stream.generate(telemetry::next)
                    .limit(EVENTS_PER_FILE)
                    .collect(Collectors.toCollection(ArrayList::new));
            if (number == 1) {
                events.add("{\"eventId\": \"cut-off\", \"deviceId\": \"pump-2\", \"temperat");
                events.add("{\"eventId\": \"stuck\", \"deviceId\": \"pump-3\", \"eventTime\": \""
                        + START.plusSeconds(900) + "\", \"temperature\": 999}");
            }
            Path sample = inbox.resolve("telemetry-" + number + ".jsonl");
            if (!Files.exists(sample)) {
                Files.move(Files.write(inbox.resolve(".draft"), events), sample);
            }
        }
    }
}
