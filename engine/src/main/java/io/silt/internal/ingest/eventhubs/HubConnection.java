package io.silt.internal.ingest.eventhubs;

import com.azure.core.amqp.AmqpRetryOptions;
import com.azure.core.amqp.ProxyOptions;
import com.azure.messaging.eventhubs.EventHubClientBuilder;
import io.silt.SiltException;
import io.silt.internal.ingest.hub.HubAddress;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.storage.azure.AzureIdentity;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a hub is and how to sign in to it, from the settings that the Functions trigger reads too. */
public final class HubConnection {
    /** The longest that one operation may take. Left alone, the SDK tries to connect for ever. */
    static final Duration PATIENCE = Duration.ofSeconds(14);

    private static final String NAMESPACE = "__fullyQualifiedNamespace";
    private static final String HOST = "[\\w.-]+";

    private final SourceSpec.FromEventHubs spec;
    private final String setting;
    private final String value;
    private final @Nullable AzureIdentity identity;

    private HubConnection(
            SourceSpec.FromEventHubs spec, String setting, String value, @Nullable AzureIdentity identity) {
        this.spec = spec;
        this.setting = setting;
        this.value = value.strip();
        this.identity = identity;
    }

    /** Empty if neither a connection string nor a namespace is set. Connects to nothing. */
    public static Optional<HubConnection> find(SourceSpec.FromEventHubs spec, Settings settings) {
        return find(spec, settings, AzureIdentity::new);
    }

    static Optional<HubConnection> find(
            SourceSpec.FromEventHubs spec, Settings settings, Function<@Nullable String, AzureIdentity> identities) {
        String name = spec.connection();
        String clientId = settings.get(name + "__clientId")
                .or(() -> settings.get("AZURE_CLIENT_ID"))
                .orElse(null);
        return settings.get(name)
                .map(secret -> new HubConnection(spec, name, secret, null))
                .or(() -> settings.get(name + NAMESPACE)
                        .map(host -> new HubConnection(spec, name + NAMESPACE, host, identities.apply(clientId))));
    }

    /** Empty if the setting is malformed. It is read here, since the SDK's parser would load the SDK. */
    Optional<HubAddress> address() {
        if (identity != null) {
            return Optional.of(value).filter(host -> host.matches(HOST)).map(host -> at(host, spec.name()));
        }
        return part("Endpoint\\s*=\\s*(?:\\w+://)?(" + HOST + "(?::\\d+)?)")
                .map(host -> at(host, part("EntityPath\\s*=\\s*(" + HOST + ")").orElse(spec.name())));
    }

    private static HubAddress at(String host, String hub) {
        return HubAddress.parse(host + "/" + hub);
    }

    private Optional<String> part(String pattern) {
        return Pattern.compile("(?i)(?:^|;)\\s*" + pattern)
                .matcher(value)
                .results()
                .map(match -> match.group(1))
                .reduce((earlier, later) -> later);
    }

    EventHubClientBuilder configure(EventHubClientBuilder builder) {
        builder.eventHubName(spec.name())
                .consumerGroup(spec.consumerGroup())
                // Else a proxy that is meant for HTTP makes the SDK refuse AMQP.
                .proxyOptions(ProxyOptions.SYSTEM_DEFAULTS)
                // The SDK's retries pause for four seconds or more, and could send a batch twice.
                .retryOptions(new AmqpRetryOptions().setMaxRetries(0).setTryTimeout(PATIENCE));
        if (identity != null) {
            if (!value.matches(HOST)) {
                throw new SiltException(
                        setting + " is not a host name. Set it to one like my-namespace.servicebus.windows.net.");
            }
            return builder.fullyQualifiedNamespace(value).credential(identity.get());
        }
        try {
            // An EntityPath in it replaces the hub's name.
            return builder.connectionString(value);
        } catch (RuntimeException e) {
            // The SDK's message can quote the secret.
            throw new SiltException(setting + " is not an Event Hubs connection string. "
                    + "Set it to one like Endpoint=sb://...;SharedAccessKeyName=...;SharedAccessKey=...");
        }
    }

    HubFailures failures() {
        return new HubFailures(spec, setting, identity == null ? value : null);
    }
}
