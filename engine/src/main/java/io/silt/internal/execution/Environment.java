package io.silt.internal.execution;

import io.silt.internal.execution.batch.BatchProgress;
import io.silt.internal.ingest.eventhubs.AzureHub;
import io.silt.internal.ingest.eventhubs.HubConnection;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.kafka.KafkaHub;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.sql.Database;
import io.silt.internal.storage.StorageResolver;
import io.silt.internal.storage.azure.AzureIdentity;
import io.silt.internal.storage.azure.BlobAccounts;
import java.time.Clock;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What a pipeline takes from its surroundings.
 *
 * @param hubs connects to an event hub or a Kafka topic; empty if no connection is set up for it
 */
public record Environment(
        Settings settings,
        Clock clock,
        StorageResolver storage,
        Function<SourceSpec.FromHub, Optional<Hub>> hubs,
        BatchLimits limits,
        Consumer<BatchProgress> listener) {

    public static Environment of(Settings settings) {
        AzureIdentity identity =
                new AzureIdentity(settings.get("AZURE_CLIENT_ID").orElse(null));
        BlobAccounts blobs =
                new BlobAccounts(settings.get(BlobAccounts.CONNECTION_STRING).orElse(null), identity);
        return new Environment(
                settings,
                Clock.systemUTC(),
                StorageResolver.localOr(blobs::locate),
                hub -> connect(hub, settings),
                BatchLimits.DEFAULT,
                progress -> {});
    }

    private static Optional<Hub> connect(SourceSpec.FromHub hub, Settings settings) {
        return hub.accept(new SourceSpec.HubVisitor<>() {
            @Override
            public Optional<Hub> eventHubs(SourceSpec.FromEventHubs eventHub) {
                return HubConnection.find(eventHub, settings).map(AzureHub::new);
            }

            @Override
            public Optional<Hub> kafka(SourceSpec.FromKafka topic) {
                return Optional.of(new KafkaHub(topic));
            }
        });
    }

    /** Opens a database with the memory limit that the settings give. */
    public Database openDatabase() {
        return new Database(settings.get(Database.MEMORY_LIMIT).orElse(null));
    }

    public Environment withClock(Clock other) {
        return new Environment(settings, other, storage, hubs, limits, listener);
    }

    public Environment withStorage(StorageResolver other) {
        return new Environment(settings, clock, other, hubs, limits, listener);
    }

    public Environment withHubs(Function<SourceSpec.FromHub, Optional<Hub>> other) {
        return new Environment(settings, clock, storage, other, limits, listener);
    }

    public Environment withLimits(BatchLimits other) {
        return new Environment(settings, clock, storage, hubs, other, listener);
    }

    public Environment withListener(Consumer<BatchProgress> other) {
        return new Environment(settings, clock, storage, hubs, limits, other);
    }
}
