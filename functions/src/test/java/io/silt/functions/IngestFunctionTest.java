package io.silt.functions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.contains;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.clearInvocations;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;

import com.microsoft.azure.functions.ExecutionContext;
import io.silt.stream.Pipeline;
import io.silt.stream.Silt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IngestFunctionTest {
    private static final String PARTITION = "{\"PartitionId\":\"3\"}";

    @TempDir
    Path folder;

    private final ExecutionContext context = mock(ExecutionContext.class, RETURNS_DEEP_STUBS);

    private App app(String sql, Map<String, String> settings) throws IOException {
        Files.writeString(folder.resolve("pipeline.yaml"), """
                storage: lake
                tables:
                  bronze: {from: {eventHubs: {name: telemetry}}}
                  silver: {from: bronze, sql: "%s", onError: fail}
                """.formatted(sql));
        return new App(folder, settings);
    }

    private void deliver(App app, List<byte[]> bodies, String partition) {
        new IngestFunction(() -> app)
                .ingest(
                        bodies,
                        List.of(0L),
                        new String[] {"2023-03-13T01:25:02.25"},
                        "[{}]",
                        "[{\"Offset\":-1}]",
                        partition,
                        context);
    }

    @Test
    void aFailureFurtherDownIsLoggedButNeitherFailsNorLoopsWithTheIngest() throws IOException {
        App app = app("SELECT decode(body)::INTEGER AS n FROM input", Map.of(App.HUB_NAME, "Telemetry"));
        try (Pipeline pipeline = app.pipeline()) {
            deliver(app, List.of("text".getBytes(UTF_8)), PARTITION);
            verify(context.getLogger())
                    .severe(contains("silver: sql: CAST(decode(body) AS INTEGER) fails: Conversion Error"));
            String sql = "SELECT \"partition\", \"offset\", enqueuedTime FROM bronze";
            try (Silt lake = Silt.open(folder.resolve("lake").toString(), Map.of())) {
                assertThat(lake.sql(sql))
                        .hasToString("[{partition=3, offset=null, enqueuedTime=2023-03-13T01:25:02.250Z}]");
            }

            clearInvocations(context.getLogger());
            deliver(app, List.of("text".getBytes(UTF_8)), PARTITION);
            verifyNoInteractions(context.getLogger());
        }
    }

    @Test
    void whatCannotBePlacedFailsTheInvocation() throws IOException {
        App app = app("FROM input", Map.of(App.HUB_NAME, "other"));
        try (Pipeline pipeline = app.pipeline()) {
            assertThatThrownBy(() -> deliver(app, List.of(), PARTITION))
                    .hasMessageContaining("0 bodies, but 1 sequence numbers");
            assertThatThrownBy(() -> deliver(app, List.of(new byte[0]), "{}")).hasMessageContaining("which partition");
            assertThatThrownBy(() -> deliver(app, List.of(new byte[0]), PARTITION))
                    .hasMessageContaining("No table of the pipeline reads the event hub 'other'");
        }
        assertThat(folder.resolve("lake")).doesNotExist();
    }

    @Test
    void onAzureALocalFolderIsRefused() {
        assertThatThrownBy(() -> app("FROM input", Map.of("WEBSITE_SITE_NAME", "silt")))
                .hasMessageContaining("disk does not last");
    }
}
