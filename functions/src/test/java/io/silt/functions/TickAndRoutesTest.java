package io.silt.functions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.contains;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.RETURNS_SELF;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import com.microsoft.azure.functions.ExecutionContext;
import com.microsoft.azure.functions.HttpRequestMessage;
import com.microsoft.azure.functions.HttpResponseMessage;
import com.microsoft.azure.functions.HttpStatus;
import io.silt.stream.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.mockito.ArgumentCaptor;

class TickAndRoutesTest {
    @TempDir
    Path folder;

    private final ExecutionContext context = mock(ExecutionContext.class, RETURNS_DEEP_STUBS);
    private final Clock clock = mock(Clock.class);
    private final Instant now = Instant.parse("2026-03-01T10:00:00Z");
    private Duration perCommit = Duration.ZERO;

    /** Three files, each of whose commits takes {@code perCommit}. */
    private App app(String moreTables) throws IOException {
        Path inbox = Files.createDirectories(folder.resolve("inbox"));
        for (String name : List.of("a", "b", "c")) {
            Files.writeString(inbox.resolve(name), name);
        }
        Files.writeString(
                folder.resolve("pipeline.yaml"),
                "storage: lake\ntables:\n  raw: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}}\n  "
                        + moreTables);
        when(clock.instant()).thenAnswer(call -> now.plus(perCommit.multipliedBy(commits())));
        return new App(folder, Map.of(), clock);
    }

    private long commits() {
        return IntStream.rangeClosed(1, 3)
                .filter(version ->
                        Files.exists(folder.resolve("lake/raw/_delta_log/0000000000000000000" + version + ".json")))
                .count();
    }

    @SuppressWarnings("unchecked")
    private static String call(Consumer<HttpRequestMessage<Optional<String>>> route) {
        HttpRequestMessage<Optional<String>> request = mock(HttpRequestMessage.class);
        HttpResponseMessage.Builder response = mock(HttpResponseMessage.Builder.class, RETURNS_SELF);
        when(request.createResponseBuilder(any(HttpStatus.class))).thenReturn(response);
        route.accept(request);
        ArgumentCaptor<HttpStatus> status = ArgumentCaptor.forClass(HttpStatus.class);
        ArgumentCaptor<String> body = ArgumentCaptor.forClass(String.class);
        verify(request).createResponseBuilder(status.capture());
        verify(response).body(body.capture());
        return status.getValue().value() + " " + body.getValue();
    }

    @Test
    void aTickStopsBeforeTheTimeLimitAndTheNextGoesOn() throws IOException {
        perCommit = Duration.ofMinutes(5);
        App app = app("");
        try (Pipeline pipeline = app.pipeline()) {
            new TickFunction(() -> app).tick("", context);
            assertThat(commits()).isEqualTo(2);
            verify(context.getLogger())
                    .info(contains("{\"event\":\"silt.status\",\"name\":\"raw\",\"version\":2,\"rows\":2,"));
            new TickFunction(() -> app).tick("", context);
            assertThat(commits()).isEqualTo(3);
        }
    }

    @Test
    void aTickThatFailsStillReportsEveryTable() throws IOException {
        App app = app("bad: {from: raw, sql: 'SELECT decode(body)::INTEGER AS n FROM input', onError: fail}");
        try (Pipeline pipeline = app.pipeline()) {
            assertThatThrownBy(() -> new TickFunction(() -> app).tick("", context))
                    .hasMessageStartingWith("bad: ");
            verify(context.getLogger()).severe(contains("silt.failure"));
            verify(context.getLogger()).info(contains("\"silt.status\",\"name\":\"bad\""));
            assertThat(call(request -> new HttpFunctions(() -> app).run(request, context)))
                    .startsWith("500 {\"error\":\"bad: ");
        }
    }

    @Test
    void runSaysWhetherItFinishedAndStatusWhereTheTablesStand() throws IOException {
        perCommit = Duration.ofMinutes(2);
        App app = app("");
        HttpFunctions routes = new HttpFunctions(() -> app);
        try (Pipeline pipeline = app.pipeline()) {
            assertThat(call(request -> routes.run(request, context))).isEqualTo("202 {\"finished\":false}");
            assertThat(call(request -> routes.run(request, context))).isEqualTo("200 {\"finished\":true}");
            assertThat(call(request -> routes.status(request, context)))
                    .isEqualTo(
                            "200 {\"tables\":[{\"name\":\"raw\",\"version\":3,\"rows\":3,\"lagSeconds\":0,\"watermark\":null,\"filteredRows\":0,\"error\":null,\"lastError\":null,\"rescued\":{},\"lostEvents\":[],\"warnings\":[]}]}");
        }
    }

    @Test
    void reportServesThePage() throws IOException {
        App app = app("");
        try (Pipeline pipeline = app.pipeline()) {
            assertThat(call(request -> new HttpFunctions(() -> app).report(request, context)))
                    .startsWith("200 <!doctype html>")
                    .contains("has not run yet");
        }
    }

    @Test
    void aSecretInAnyFailureIsKeptOutOfTheLogAndTheAnswer() {
        HttpFunctions routes = new HttpFunctions(() -> {
            throw new IllegalStateException("Endpoint=sb://x;SharedAccessKey=hunter2");
        });
        assertThat(call(request -> routes.status(request, context)))
                .startsWith("500 ")
                .doesNotContain("hunter2");
        verify(context.getLogger()).severe(contains("SharedAccessKey=***"));
    }
}
