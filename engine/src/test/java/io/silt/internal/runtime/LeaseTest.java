package io.silt.internal.runtime;

import static io.silt.testing.Project.PARSE;
import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.execution.Environment;
import io.silt.internal.storage.Lease;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.Storage;
import io.silt.internal.util.Threads;
import io.silt.stream.Silt;
import io.silt.stream.StreamingQuery;
import io.silt.stream.Trigger;
import io.silt.testing.Fixtures;
import io.silt.testing.Project;
import io.silt.testkit.FixtureHub;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only the holder of a query's lease hands its batches to user code or to a hub. */
class LeaseTest {
    private static final String OUT = "out: {from: {files: {path: inbox}}, " + PARSE
            + ", publish: {eventHubs: {name: out, connection: Out}}%s}\n";

    @TempDir
    Path folder;

    private final FixtureHub hub = new FixtureHub("out", 1);

    interface Interceptor {
        Object on(String method, String key, Callable<Object> call) throws Exception;
    }

    /** Unlike a watched storage, this keeps the real leases. */
    static Environment intercepted(Environment environment, Interceptor interceptor) {
        return environment.withStorage((address, base) -> {
            Location real = environment.storage().resolve(address, base);
            Object storage = Proxy.newProxyInstance(
                    Storage.class.getClassLoader(),
                    new Class<?>[] {Storage.class},
                    (proxy, method, arguments) -> interceptor.on(
                            method.getName(),
                            arguments == null ? "" : String.valueOf(arguments[0]),
                            () -> method.invoke(real.storage(), arguments)));
            return new Location((Storage) storage, real.key());
        });
    }

    static Lease hold(Project project, String table) {
        return project.environment()
                .storage()
                .resolve("lake/_checkpoints/" + table + "/lease", project.folder)
                .tryLease()
                .orElseThrow();
    }

    @AfterEach
    void closeHub() {
        hub.close();
    }

    /** Batch 1 is committed, and its two events are yet to be sent. */
    private Project unsent(String tables) {
        Project project = new Project(folder).tables(tables).file(event("a", "x", 1, 1), event("b", "x", 1, 2));
        try (PipelineRuntime unconnected = project.open()) {
            assertThatThrownBy(() -> unconnected.executor().catchUpTable("out", () -> false))
                    .hasMessageContaining("To publish");
        }
        return project.setting("Out", hub.connectionString());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                ", trigger: 1 minute",
                ", trigger: {cron: '* * * * *'}",
                "}\nafter: {from: out, watermark: {column: t, delay: 1m, idle: 1m}, dedup: id",
                "}\nlooks: {from: {files: {path: inbox}}, sql: 'SELECT id FROM input JOIN out ON v = line'"
            })
    void aQuestionAboutATableSendsNothing(String rest) {
        Project project = unsent(OUT.formatted(rest));
        try (PipelineRuntime pipeline = project.open()) {
            try (Lease other = hold(project, "out")) {
                if (rest.contains("looks")) {
                    pipeline.executor().catchUpTable("looks", () -> false);
                }
                pipeline.executor().runDue(() -> false);
                assertThat(hub.size(0)).isZero();
            }

            pipeline.executor().runDue(() -> false);
        }
        assertThat(hub.size(0)).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"refresh", "replay"})
    void aRepairWaitsForTheLease(String repair) {
        Project project = unsent(OUT.formatted(", expect: {small: v < 2}")).tables(OUT.formatted(""));
        try (PipelineRuntime pipeline = project.open()) {
            CompletableFuture<Void> repairing;
            try (Lease other = hold(project, "out")) {
                repairing = Threads.start(
                        repair.equals("replay")
                                ? () -> pipeline.admin().replay("out", List.of(), () -> false)
                                : () -> pipeline.admin().refresh("out", () -> false));
                Threads.sleep(Duration.ofMillis(700));
                assertThat(hub.size(0)).isZero();
            }
            Threads.await(repairing);
        }
        assertThat(hub.size(0)).isEqualTo(repair.equals("replay") ? 2 : 1);
    }

    @Test
    void aBatchWhoseLeaseWasLostMeanwhileIsLeftToTheNewHolder() {
        Project project = new Project(folder)
                .tables(OUT.formatted(""))
                .setting("Out", hub.connectionString())
                .file(event("a", "x", 1, 1));
        AtomicBoolean lost = new AtomicBoolean();
        Lease lapsing = new Lease() {
            @Override
            public boolean renew() {
                return !lost.get();
            }

            @Override
            public void close() {}
        };
        try (PipelineRuntime pipeline = project.open(intercepted(project.environment(), (method, key, call) -> {
            lost.compareAndSet(false, method.equals("upload"));
            return method.equals("tryLease") ? Optional.of(lapsing).filter(any -> !lost.get()) : call.call();
        }))) {
            pipeline.executor().runDue(() -> false);
        }
        assertThat(hub.size(0)).isZero();

        assertThat(project.run().rows("out", "id")).containsExactly("a");
        assertThat(hub.size(0)).isOne();
    }

    @Test
    @Tag("exhaustive")
    void aSecondProcessWaitsHoweverLongTheFirstTakes() {
        Project project = Fixtures.open("undelivered", folder);
        List<Long> batches = new CopyOnWriteArrayList<>();
        try (Silt silt = Silt.open(folder.resolve("lake").toString(), Map.of())) {
            StreamingQuery second;
            try (Lease first = hold(project, "alerts")) {
                second = silt.readStream()
                        .files(folder.resolve("inbox").toString())
                        .parseJson("id string")
                        .selectExpr("id")
                        .writeStream()
                        .queryName("alerts")
                        .trigger(Trigger.availableNow())
                        .foreachBatch((rows, batch) -> batches.add(batch));
                assertThat(second.awaitTermination(Duration.ofSeconds(23))).isFalse();
                assertThat(batches).isEmpty();
            }
            second.awaitTermination();
        }
        assertThat(batches).containsExactly(1L);
    }
}
