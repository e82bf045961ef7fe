package io.silt.internal.ingest.eventhubs;

import io.silt.SiltException;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubAddress;
import io.silt.internal.ingest.hub.HubEvent;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A hub in Azure. The SDK is loaded by the first question, so a cold start that asks none does not wait for it. */
public final class AzureHub implements Hub {
    private final HubConnection connection;
    private @Nullable HubConsumer consumer;
    private boolean closed;

    public AzureHub(HubConnection connection) {
        this.connection = connection;
    }

    static SiltException closedFailure() {
        return new SiltException("The connection to the event hub is closed. Open the pipeline again.");
    }

    private synchronized HubConsumer consumer() {
        if (closed) {
            throw closedFailure();
        }
        if (consumer == null) {
            consumer = new HubConsumer(connection);
        }
        return consumer;
    }

    @Override
    public Optional<HubAddress> address() {
        return connection.address();
    }

    @Override
    public Description describe() {
        return consumer().describe();
    }

    @Override
    public Extent extent(String partition) {
        return consumer().extent(partition);
    }

    @Override
    public List<HubEvent> read(String partition, Range range) {
        return consumer().read(partition, range);
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (consumer != null) {
            consumer.close();
        }
    }
}
