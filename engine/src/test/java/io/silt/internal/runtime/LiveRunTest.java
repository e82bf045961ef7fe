package io.silt.internal.runtime;

import static io.silt.testing.Project.PARSE;
import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.execution.Environment;
import io.silt.internal.storage.Lease;
import io.silt.internal.util.Threads;
import io.silt.stream.Silt;
import io.silt.stream.StreamingQuery;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What happens to one table, or beside the run, does not end {@code silt run}. */
@Timeout(120)
class LiveRunTest {
    private static final String SILVER = "silver: {from: {files: {path: inbox}}, " + PARSE + "}\n";
    private static final String LAYERS = SILVER + """
            copy: {from: silver}
            gold: {from: copy, aggregate: {n: count(*)}, outputMode: complete}
            """;

    @TempDir
    Path folder;

    /** A live run on a thread of its own. */
    private static final class Live implements AutoCloseable {
        private final AtomicBoolean stop = new AtomicBoolean();
        private final CompletableFuture<Void> run;

        Live(Project project, Environment environment) {
            run = Threads.start(() -> {
                try (PipelineRuntime pipeline = project.open(environment)) {
                    pipeline.executor().run(stop::get);
                }
            });
        }

        void await(BooleanSupplier condition) {
            while (!run.isDone() && !condition.getAsBoolean()) {
                Threads.sleep(Duration.ofMillis(20));
            }
            assertThat(run).isNotDone();
        }

        @Override
        public void close() {
            stop.set(true);
            Threads.await(run);
        }
    }

    private boolean hasFailed(String table) {
        return Files.exists(folder.resolve("lake/_checkpoints/" + table + "/error.json"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"default", "availableNow", "1 day"})
    void aFailingTableIsTriedAgainWhileTheOthersGoOn(String trigger) {
        Project project = new Project(folder)
                .tables(SILVER + "bad: {from: {files: {path: other}}, trigger: " + trigger + "}")
                .file(event("a", "x", 0, 0));
        try (Live live = new Live(project, project.environment())) {
            live.await(() -> hasFailed("bad"));
            project.bytes("inbox/.next", event("b", "x", 0, 0).getBytes(UTF_8));
            assertThat(folder.resolve("inbox/.next")
                            .toFile()
                            .renameTo(folder.resolve("inbox/next").toFile()))
                    .isTrue();
            live.await(() -> project.rows("silver", "id").size() == 2);

            project.bytes("mended/file", "row".getBytes(UTF_8));
            assertThat(folder.resolve("mended")
                            .toFile()
                            .renameTo(folder.resolve("other").toFile()))
                    .isTrue();
            live.await(() -> !project.rows("bad", "body").isEmpty() && !hasFailed("bad"));
        }
    }

    @Test
    void aTableWaitsLongerAfterEachFailureAndSoDoesOneThatLooksItUp() {
        Project project = new Project(folder)
                .tables("""
                        names: {from: {files: {path: names}}, %1$s, expect: {small: {check: v < 1, onViolation: fail}}}
                        out: {from: {files: {path: inbox}}, %1$s, sql: 'SELECT input.id FROM input LEFT JOIN names USING (k)'}
                        """.formatted(PARSE))
                .bytes("names/good", event("a", "x", 0, 0).getBytes(UTF_8))
                .run()
                .bytes("names/bad", event("b", "y", 0, 1).getBytes(UTF_8))
                .file(event("c", "y", 0, 0));
        AtomicInteger tries = new AtomicInteger();
        Environment counting = WatchedStorage.watch(project.environment(), (operation, key, call) -> {
            tries.addAndGet(key.endsWith("names/lease") ? 1 : 0);
            call.run();
        });
        try (Live live = new Live(project, counting)) {
            live.await(() -> tries.get() == 2);
            Threads.sleep(Duration.ofSeconds(1));
        }
        assertThat(tries).hasValue(2);
        assertThat(project.rows("out", "id")).isEmpty();
    }

    @Test
    void aRunWithNothingLiveAndAQueryInJavaEndWithTheirFailure() {
        Project project = new Project(folder).tables("bad: {from: {files: {path: other}}, trigger: availableNow}");
        try (PipelineRuntime pipeline = project.open()) {
            assertThatThrownBy(() -> pipeline.executor().run(() -> false)).hasMessageContaining("is not a folder");
        }
        try (Silt silt = Silt.open(folder.resolve("lake").toString(), Map.of())) {
            StreamingQuery query = silt.readStream()
                    .files(folder.resolve("other").toString())
                    .writeStream()
                    .toTable("live");
            assertThatThrownBy(query::awaitTermination).hasMessageContaining("is not a folder");
        }
    }

    @Test
    void aRebuildDoesNotStartFromRowsThatAnotherProcessHasJustReplaced() {
        Project project =
                new Project(folder).tables(LAYERS).file(event("a", "x", 0, 0)).run();
        project.file(event("b", "x", 0, 0)).using(pipeline -> pipeline.admin().refresh("silver", () -> true));
        Lease refreshing = LeaseTest.hold(project, "silver");
        AtomicBoolean finished = new AtomicBoolean();
        Environment overtaken = LeaseTest.intercepted(project.environment(), (method, key, call) -> {
            if (key.contains("silver/records/") && !finished.getAndSet(true)) {
                refreshing.close();
                try (PipelineRuntime other = project.open()) {
                    other.executor().catchUpTable("silver", () -> false);
                }
            }
            return call.call();
        });

        try (PipelineRuntime live = project.open(overtaken)) {
            live.executor().runDue(() -> false);
            live.executor().runDue(() -> false);
        }

        assertThat(project.rows("gold", "n")).containsExactly("2");
    }

    @Test
    @Tag("exhaustive")
    void refreshesBesideARunThatIsBeingFed() {
        Project project = new Project(folder).tables(LAYERS).run();
        AtomicInteger fed = new AtomicInteger();
        AtomicBoolean enough = new AtomicBoolean();
        try (Live live = new Live(project, project.environment())) {
            CompletableFuture<Void> feeding = Threads.start(() -> {
                while (!enough.get()) {
                    project.environment()
                            .storage()
                            .resolve("inbox/" + fed.incrementAndGet(), folder)
                            .write(event("e" + fed, "x", 0, 0).getBytes(UTF_8));
                    Threads.sleep(Duration.ofMillis(400));
                }
            });
            try {
                for (int i = 0; i < 10; i++) {
                    project.refresh("silver");
                }
            } finally {
                enough.set(true);
                Threads.await(feeding);
            }
            live.await(() -> project.rows("gold", "n").contains(fed.toString()));
        }
        assertThat(project.rows("copy", "count(*), count(DISTINCT id)")).containsExactly(fed + " " + fed);
    }
}
