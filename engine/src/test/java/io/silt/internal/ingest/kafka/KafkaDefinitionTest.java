package io.silt.internal.ingest.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.pipeline.yaml.Options;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** None of this connects. */
class KafkaDefinitionTest {
    private static final String SERVERS = "127.0.0.1:1";
    private static final String SOURCE =
            "raw:\n  from:\n    kafka:\n      bootstrapServers: " + SERVERS + "\n      topic: t\n";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "isolation.level",
                "auto.offset.reset",
                "enable.auto.commit",
                "allow.auto.create.topics",
                "group.id",
                "interceptor.classes",
                "value.deserializer",
                "bootstrap.servers"
            })
    void aPropertyThatSiltDependsOnIsRefused(String name) {
        assertThatThrownBy(new Project(folder).tables(SOURCE + "      properties:\n        " + name + ": x")::open)
                .hasMessageContainingAll("pipeline.yaml:9:", "'" + name + "' cannot be set");
        assertThatThrownBy(() ->
                        Options.kafka(Map.of("bootstrapServers", SERVERS, "topic", "t", "properties." + name, "x")))
                .hasMessageContaining("'" + name + "' cannot be set");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ns.servicebus.windows.net:9093", "SASL_SSL://NS.ServiceBus.ChinaCloudApi.cn:9093"})
    void eventHubsEndpointIsSentToItsOwnSource(String servers) {
        assertThatThrownBy(() -> Options.kafka(Map.of("bootstrapServers", servers, "topic", "t")))
                .hasMessageContaining("Read the hub with 'eventHubs'");
    }

    @Test
    void aDefinitionShowsNoSecret() {
        assertThat(Options.kafka(Map.of(
                                "bootstrapServers", SERVERS, "topic", "t", "properties.ssl.key.password", "hunter2"))
                        .toString())
                .contains("ssl.key.password")
                .doesNotContain("hunter2");
        assertThatThrownBy(() -> Options.kafka(Map.of("bootstrapServers", "me:hunter2@" + SERVERS, "topic", "t")))
                .hasMessageContaining("host:port")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void theTriggerDoesNotFeedATopicOfItsHubsName() {
        try (PipelineRuntime pipeline = new Project(folder).tables(SOURCE).open()) {
            assertThatThrownBy(() -> pipeline.executor().ingest("t", "0", List.of()))
                    .hasMessageContaining("No table of the pipeline reads the event hub 't'");
        }
    }
}
