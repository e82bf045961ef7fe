package io.silt.internal.ingest;

import static io.silt.testing.Project.at;

import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.source.StartingPosition;
import io.silt.testing.MemoryHub;
import java.time.Instant;
import java.util.List;

/** Holds the hub that most tests use to the contract of the real ones. */
class MemoryHubTest extends HubContract {
    private final MemoryHub hub = new MemoryHub(2);

    @Override
    protected SourceSpec.FromHub spec() {
        return new SourceSpec.FromEventHubs(
                "hub", "EventHub", "$Default", StartingPosition.End.EARLIEST, 1, true, null);
    }

    @Override
    protected String source(String options) {
        return "{eventHubs: {name: hub, " + options + "}}";
    }

    @Override
    protected Hub connect() {
        return hub;
    }

    /** One object stands for the hub and for every connection to it. */
    @Override
    protected boolean refusesCallsOnceClosed() {
        return false;
    }

    @Override
    protected void append(int partition, int firstMinute, List<String> bodies) {
        for (int i = 0; i < bodies.size(); i++) {
            hub.send(partition, at(firstMinute + i), bodies.get(i));
        }
    }

    @Override
    protected void expireBefore(int partition, long sequence) {
        hub.expireBefore(partition, sequence);
    }

    @Override
    protected void punchHole(int partition, long sequence) {
        hub.punchHole(partition, sequence);
    }

    @Override
    protected void addThirdPartition() {
        hub.addPartition();
    }

    @Override
    protected void recreate(Instant time) {
        hub.recreate(time);
    }
}
