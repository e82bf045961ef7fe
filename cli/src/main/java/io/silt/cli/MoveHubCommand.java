package io.silt.cli;

import io.silt.internal.runtime.PipelineRuntime;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "move-hub",
        description = "Lets a table go on with the event hub that its connection now leads to.",
        footer = {
            "  silt move-hub pipeline.yaml bronze.events",
            "  silt move-hub pipeline.yaml bronze.events --same-events"
        })
final class MoveHubCommand extends PipelineCommand {
    @Parameters(index = "1", paramLabel = "TABLE", description = "The table that reads the hub.")
    private String table;

    @Option(
            names = "--same-events",
            description = "The new hub holds the old one's events, so go on from the stored positions.")
    private boolean sameEvents;

    @Override
    public void run() {
        try (PipelineRuntime pipeline = open()) {
            String outcome =
                    switch (pipeline.admin().moveHub(table, sameEvents)) {
                        case NEEDLESS -> "%s holds no other hub, so there is nothing to move.";
                        case FROM_BEGINNING -> "Moved %s. The next run reads the new hub from its beginning.";
                        case FROM_POSITIONS -> "Moved %s. The next run goes on after the events that the table has.";
                    };
            out().println(outcome.formatted(table));
        }
    }
}
