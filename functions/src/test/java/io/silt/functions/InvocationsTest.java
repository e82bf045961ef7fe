package io.silt.functions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.contains;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import com.microsoft.azure.functions.ExecutionContext;
import com.microsoft.azure.functions.annotation.ExponentialBackoffRetry;
import io.silt.stream.Pipeline;
import io.silt.stream.Silt;
import io.silt.testkit.FixtureHub;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.apache.qpid.proton.amqp.messaging.AmqpValue;
import org.apache.qpid.proton.message.Message;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.slf4j.LoggerFactory;

class InvocationsTest {
    private static final Instant TIME = Instant.parse("2026-03-01T10:00:00Z");
    private static final String PARTITION = "{\"PartitionId\":\"0\"}";

    @TempDir
    Path folder;

    private final ExecutionContext context = invocation();
    private final Clock clock = mock(Clock.class);
    private int ticks;

    private static ExecutionContext invocation() {
        return mock(ExecutionContext.class, RETURNS_DEEP_STUBS);
    }

    private App app(Map<String, String> more) throws IOException {
        Files.writeString(
                folder.resolve("pipeline.yaml"),
                "{storage: lake, tables: {bronze: {from: {eventHubs: {name: telemetry, failOnDataLoss: false}}}}}");
        Map<String, String> settings = new HashMap<>(more);
        settings.put(App.HUB_NAME, "telemetry");
        when(clock.instant()).thenAnswer(call -> Instant.now().plus(Duration.ofMinutes(5L * ticks)));
        return new App(folder, settings, clock);
    }

    /** Late enough that a silent trigger counts as stalled. */
    private void tick(App app, ExecutionContext invocation) {
        ticks++;
        new TickFunction(() -> app).tick("", invocation);
    }

    private void deliver(App app, long sequence, String properties, String partition) {
        new IngestFunction(() -> app)
                .ingest(
                        List.of("delivered".getBytes(UTF_8)),
                        List.of(sequence),
                        new String[] {TIME.toString()},
                        "[" + properties + "]",
                        "[" + properties + "]",
                        partition,
                        context);
    }

    private List<Object> values(String sql) {
        try (Silt lake = Silt.open(folder.resolve("lake").toString(), Map.of())) {
            return lake.sql(sql).stream()
                    .<Object>flatMap(row -> row.asMap().values().stream())
                    .toList();
        }
    }

    static Stream<Arguments> awkwardProperties() {
        String nested = "[".repeat(20_000) + "]".repeat(20_000);
        return Stream.of(
                Arguments.of("long name", "{\"" + "n".repeat(50_001) + "\":1}", 50_001, 1),
                Arguments.of("long number", "{\"n\":" + "9".repeat(1001) + "}", 1, 1001),
                Arguments.of("deep value", "{\"n\":" + nested + "}", 1, nested.length()),
                Arguments.of("not a number", "{\"n\":NaN}", 1, 3),
                Arguments.of("control characters", "{\"\\u0000\":\"\\u0000\u0001\"}", 1, 2),
                Arguments.of("half characters", "{\"\\ud800\":\"\\ud800\",\"\\ud801\":\"\\udc00\"}", 1, 1),
                Arguments.of("empty name", "{\"\":\"\"}", 0, 0));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("awkwardProperties")
    void noPropertyFailsADelivery(String what, String properties, long nameLength, long valueLength)
            throws IOException {
        App app = app(Map.of());
        try (Pipeline pipeline = app.pipeline()) {
            deliver(app, 0, properties, PARTITION);
            assertThat(
                            values(
                                    "SELECT length(map_keys(properties)[1]), length(map_values(systemProperties)[1]) FROM bronze"))
                    .as(what)
                    .containsExactly(nameLength, valueLength);
        }
    }

    @Test
    void theHostGivesUpABatchThatItCannotDeliverAndTheNextDeliveryFetchesIt() throws IOException {
        assertThat(Stream.of(IngestFunction.class.getMethods())
                        .flatMap(method -> Stream.ofNullable(method.getAnnotation(ExponentialBackoffRetry.class))))
                .singleElement()
                .satisfies(retry -> assertThat(retry.maxRetryCount()).isBetween(1, 10));
        Message value = Message.Factory.create();
        value.setBody(new AmqpValue(List.of("x")));
        try (FixtureHub hub = new FixtureHub("telemetry", 1)) {
            hub.appendMessage(0, TIME, value);
            hub.append(0, TIME, "delivered".getBytes(UTF_8));
            App app = app(Map.of(App.CONNECTION, hub.connectionString()));
            try (Pipeline pipeline = app.pipeline()) {
                deliver(app, 1, "{}", "{\"PartitionId\":\"0\",\"FullyQualifiedNamespace\":\"127.0.0.1\"}");
                assertThat(values("SELECT decode(body) FROM bronze ORDER BY sequenceNumber"))
                        .containsExactly("[\"x\"]", "delivered");
            }
        }
    }

    @Test
    void aDeliveryFromAnotherNamespaceIsRefused() throws IOException {
        App app = app(Map.of());
        try (Pipeline pipeline = app.pipeline()) {
            deliver(app, 0, "{}", "{\"PartitionId\":\"0\",\"FullyQualifiedNamespace\":\"west\"}");
            assertThatThrownBy(
                            () -> deliver(app, 1, "{}", "{\"PartitionId\":\"0\",\"FullyQualifiedNamespace\":\"east\"}"))
                    .hasMessageContainingAll("west", "east", "silt move-hub");
            assertThat(values("SELECT count(*) FROM bronze")).containsExactly(1L);
        }
    }

    @Test
    void lostEventsAndAHubCreatedAnewReachTheInvocationsLog() throws IOException {
        try (FixtureHub hub = new FixtureHub("telemetry", 1)) {
            App app = app(Map.of(App.CONNECTION, hub.connectionString()));
            try (Pipeline pipeline = app.pipeline()) {
                hub.append(0, TIME, new byte[0]);
                tick(app, context);
                tick(app, context);
                hub.append(0, TIME, new byte[0]);
                hub.expireBefore(0, 2);
                ExecutionContext second = invocation();
                tick(app, second);
                verify(second.getLogger())
                        .warning(contains("{\"event\":\"silt.warning\",\"message\":\"Events 1 to 1 of partition 0"));
                hub.recreate(TIME.plusSeconds(60));
                ExecutionContext third = invocation();
                tick(app, third);
                verify(third.getLogger()).warning(contains("was created anew"));
                assertThat(pipeline.status().get(0).rows()).isEqualTo(1);
            }
        }
    }

    @Test
    void aThreadThatOutlivesItsInvocationLogsToALaterOne() {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        org.slf4j.Logger engine = LoggerFactory.getLogger("io.silt.internal.any");
        try {
            try (InvocationLog log = new InvocationLog(context)) {
                log.failing(() -> CompletableFuture.runAsync(() -> engine.info("routine"), pool)
                        .join());
            }
            CompletableFuture.runAsync(() -> engine.warn("between {}", "SharedAccessKey=hunter2"), pool)
                    .join();
            ExecutionContext later = invocation();
            try (InvocationLog log = new InvocationLog(later)) {
                log.failing(() -> CompletableFuture.runAsync(
                                () -> engine.error("during", new IllegalStateException("why")), pool)
                        .join());
            }
            verify(later.getLogger()).warning(contains("between SharedAccessKey=***"));
            verify(later.getLogger())
                    .severe(
                            "{\"event\":\"silt.failure\",\"message\":\"during: java.lang.IllegalStateException: why\"}");
            verify(context.getLogger(), never()).warning(contains("between"));
            verify(context.getLogger(), never()).warning(contains("routine"));
        } finally {
            pool.shutdown();
        }
    }
}
