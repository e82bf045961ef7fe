package io.silt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.InvalidPipelineException;
import io.silt.SiltException;
import io.silt.internal.format.JsonSplitter;
import io.silt.internal.format.TextStreams;
import io.silt.internal.ingest.eventhubs.HubConnection;
import io.silt.internal.ingest.eventhubs.HubPublisher;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.yaml.PipelineFile;
import io.silt.internal.status.StatusText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "send",
        description = "Publishes a JSON Lines file, or made-up readings, to the pipeline's event hub.",
        footer = {"  silt send pipeline.yaml events.jsonl", "  silt send pipeline.yaml --count 5000 --devices 20"})
final class SendCommand extends PipelineCommand {
    // Long enough for the default pipeline's watermark to pass several windows.
    private static final Duration HISTORY = Duration.ofHours(1);

    @Spec
    private CommandSpec command;

    @Parameters(index = "1", arity = "0..1", paramLabel = "FILE", description = "The events, one a line.")
    private @Nullable Path file;

    @Option(names = "--table", description = "The table whose hub to send to, if several read one.")
    private @Nullable String table;

    @Option(names = "--count", description = "How many readings to make up. Default: ${DEFAULT-VALUE}.")
    private int count = 1000;

    @Option(names = "--devices", description = "How many devices they come from. Default: ${DEFAULT-VALUE}.")
    private int devices = 3;

    @Override
    public void run() {
        checkUsage();
        SourceSpec.FromEventHubs hub = hub();
        HubConnection connection = HubConnection.find(hub, main.settings())
                .orElseThrow(() -> new SiltException(
                        "Set %1$s to a connection string, or %1$s__fullyQualifiedNamespace to use an identity, so that Silt can send to '%2$s'."
                                .formatted(hub.connection(), hub.name())));
        try (HubPublisher publisher = new HubPublisher(connection)) {
            publish(publisher);
            out().println("Sent " + StatusText.count(publisher.sent(), "event") + " to " + hub.name() + ".");
        }
    }

    private void checkUsage() {
        if (count < 1 || devices < 1) {
            throw new ParameterException(command.commandLine(), "--count and --devices must be at least 1.");
        }
        var given = command.commandLine().getParseResult();
        if (file != null && (given.hasMatchedOption("--count") || given.hasMatchedOption("--devices"))) {
            throw new ParameterException(command.commandLine(), "--count and --devices do not apply to a FILE.");
        }
    }

    private SourceSpec.FromEventHubs hub() {
        Map<String, SourceSpec.FromEventHubs> hubs = new LinkedHashMap<>();
        for (TableSpec each : PipelineFile.read(pipelineFile, main.settings(), UserCode.beside(pipelineFile))
                .tables()) {
            if (each.from() instanceof SourceSpec.FromEventHubs from) {
                hubs.put(each.name(), from);
            }
        }
        if (hubs.isEmpty()) {
            throw new InvalidPipelineException("No table of " + pipelineFile
                    + " reads an event hub. Add one with from: {eventHubs: {name: ...}}.");
        }
        SourceSpec.FromEventHubs chosen =
                table == null && hubs.size() == 1 ? hubs.values().iterator().next() : hubs.get(table);
        if (chosen == null) {
            throw new InvalidPipelineException(
                    "Give --table one of the tables that read an event hub: " + String.join(", ", hubs.keySet()) + ".");
        }
        return chosen;
    }

    private void publish(HubPublisher publisher) {
        try {
            if (file == null) {
                addReadings(publisher);
            } else {
                addLines(file, publisher);
            }
            publisher.flush();
        } catch (SiltException e) {
            throw publisher.sent() == 0
                    ? e
                    : new SiltException(
                            e.getMessage() + " The hub has confirmed the first " + publisher.sent() + " events.", e);
        }
    }

    private void addReadings(HubPublisher publisher) {
        Instant lastEnqueued = publisher.lastEnqueued();
        Instant now = Instant.now();
        // Readings from before the previous sending would be late.
        Instant start = ObjectUtils.min(now, ObjectUtils.max(now.minus(HISTORY), lastEnqueued));
        Telemetry telemetry = new Telemetry(
                start,
                Duration.between(start, now).dividedBy(count),
                devices,
                ThreadLocalRandom.current().nextLong());
        for (int i = 0; i < count; i++) {
            publisher.add(telemetry.next().getBytes(UTF_8));
        }
    }

    private static void addLines(Path lines, HubPublisher publisher) {
        try (InputStream raw = Files.newInputStream(lines);
                InputStream text = TextStreams.asUtf8(raw)) {
            JsonSplitter pieces = new JsonSplitter(text, 1 << 16);
            for (byte[] piece = pieces.next(); piece != null; piece = pieces.next()) {
                publisher.add(piece);
            }
        } catch (IOException e) {
            throw new SiltException(
                    "Cannot read " + lines + ": " + (Files.exists(lines) ? e.getMessage() : "there is no such file")
                            + ".",
                    e);
        }
    }
}
