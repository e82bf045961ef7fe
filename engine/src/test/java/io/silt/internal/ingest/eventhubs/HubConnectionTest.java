package io.silt.internal.ingest.eventhubs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.RETURNS_SELF;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import com.azure.core.amqp.exception.AmqpErrorCondition;
import com.azure.core.amqp.exception.AmqpException;
import com.azure.core.credential.TokenCredential;
import com.azure.identity.CredentialUnavailableException;
import com.azure.messaging.eventhubs.EventHubClientBuilder;
import io.silt.SiltException;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.pipeline.source.StartingPosition;
import io.silt.internal.storage.azure.AzureIdentity;
import io.silt.testkit.FixtureHub;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Map;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(40)
class HubConnectionTest {
    private static final SourceSpec.FromEventHubs SPEC =
            new SourceSpec.FromEventHubs("hub", "Hub", "silt", StartingPosition.End.EARLIEST, 1, true, null);
    private static final String SECRET = "c2VjcmV0";

    private final FixtureHub fixture = new FixtureHub("actual", 1);
    private final AzureIdentity identity = mock(AzureIdentity.class);

    @AfterEach
    void stop() {
        fixture.close();
    }

    private HubConnection connection(Map<String, String> settings) {
        return HubConnection.find(SPEC, new Settings(settings), clientId -> identity)
                .orElseThrow();
    }

    private void assertFailsWithoutSecret(Map<String, String> settings, String message) {
        try (Hub hub = new AzureHub(connection(settings))) {
            assertThatThrownBy(hub::describe)
                    .isInstanceOf(SiltException.class)
                    .hasMessageContaining(message)
                    .satisfies(failure ->
                            assertThat(ExceptionUtils.getStackTrace(failure)).doesNotContain(SECRET));
        }
    }

    @Test
    void withoutSettingsThereIsNoConnection() {
        assertThat(HubConnection.find(SPEC, new Settings(Map.of("Hub", " ")))).isEmpty();
    }

    @Test
    void aConnectionStringComesFirstAndItsEntityPathNamesTheHub() {
        try (Hub hub = new AzureHub(connection(Map.of(
                "Hub", fixture.connectionString() + ";EntityPath=actual", "Hub__fullyQualifiedNamespace", "?")))) {
            assertThat(hub.describe().partitions()).containsExactly("0");
        }
        verifyNoInteractions(identity);
    }

    @Test
    void aNamespaceIsSignedInToWithTheNamedIdentity() {
        TokenCredential credential = mock(TokenCredential.class);
        when(identity.get()).thenReturn(credential);
        Settings settings = new Settings(Map.of(
                "Hub__fullyQualifiedNamespace", "ns.invalid", "Hub__clientId", "own", "AZURE_CLIENT_ID", "general"));
        HubConnection connection = HubConnection.find(SPEC, settings, clientId -> {
                    assertThat(clientId).isEqualTo("own");
                    return identity;
                })
                .orElseThrow();
        verifyNoInteractions(identity);
        EventHubClientBuilder builder = connection.configure(mock(EventHubClientBuilder.class, RETURNS_SELF));
        verify(builder).fullyQualifiedNamespace("ns.invalid");
        verify(builder).eventHubName("hub");
        verify(builder).consumerGroup("silt");
        verify(builder).credential(credential);
    }

    @Test
    void anIdentityIsToldWhatItLacks() {
        HubFailures failures =
                connection(Map.of("Hub__fullyQualifiedNamespace", "ns.invalid")).failures();
        assertThat(failures.explain(
                        "ask",
                        "Receiver",
                        new AmqpException(false, AmqpErrorCondition.UNAUTHORIZED_ACCESS, "No", null)))
                .hasMessageContaining("No. Give the identity the role 'Azure Event Hubs Data Receiver'.");
        assertThat(failures.explain("ask", "Receiver", new CredentialUnavailableException("No identity")))
                .hasMessageContaining("Give the app a managed identity (Hub__clientId picks one)");
    }

    @ParameterizedTest
    @ValueSource(strings = {SECRET, SECRET + "==", "Endpoint=sb://a b SharedAccessKey=" + SECRET})
    void aMalformedSettingIsNotQuoted(String value) {
        assertFailsWithoutSecret(Map.of("Hub", value), "Hub is not an Event Hubs connection string");
    }

    @Test
    void aConnectionStringInPlaceOfTheNamespaceIsNotQuoted() {
        assertFailsWithoutSecret(
                Map.of("Hub__fullyQualifiedNamespace", "SharedAccessKey=" + SECRET), "is not a host name");
    }

    @Test
    void aWrongKeyAndAWrongNameAreToldApart() {
        String wrongKey = fixture.connectionString().replaceFirst("SharedAccessKey=[^;]+", "SharedAccessKey=" + SECRET);
        assertFailsWithoutSecret(Map.of("Hub", wrongKey), "Check the key in Hub");
        assertFailsWithoutSecret(Map.of("Hub", fixture.connectionString()), "Check the hub's name");
    }

    @Test
    void aFailureThatQuotesASecretIsCensored() {
        Exception quoting = new IllegalStateException("Bad key " + SECRET + " in sr=x&sig=c2ln&se=1");
        assertThat(connection(Map.of("Hub", "SharedAccessKey=" + SECRET))
                        .failures()
                        .explain("ask", "Receiver", quoting))
                .hasMessageContaining("Bad key *** in sr=x&sig=***&se=1")
                .hasNoCause();
    }

    @Test
    @Timeout(25)
    void aHubThatNeverAnswersIsGivenUp() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 8, InetAddress.getLoopbackAddress())) {
            String address =
                    "Endpoint=sb://127.0.0.1:%s;SharedAccessKeyName=x;SharedAccessKey=%s;UseDevelopmentEmulator=true"
                            .formatted(silent.getLocalPort(), SECRET);
            assertFailsWithoutSecret(
                    Map.of("Hub", address), "Cannot ask the event hub 'hub': nothing came from it in time. Check Hub");
        }
    }
}
