package io.silt.internal.source.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.source.BatchLimits;
import io.silt.testing.CaptureFiles;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A file that is replaced after it was read is set aside, and the others go on. */
class ReplacedFileTest {
    private static final String RAW = "raw: {from: {files: {path: inbox}}}";

    @TempDir
    Path folder;

    private static Project put(Project project, String name, String content) {
        return project.bytes("inbox/" + name, content.getBytes(UTF_8));
    }

    private static List<String> warnings(Project project) {
        return project.using(opened -> opened.monitor().status()).get(0).warnings();
    }

    @ParameterizedTest
    @ValueSource(strings = {"{files: {path: inbox}}", "[{files: {path: other}}, {files: {path: inbox}}]"})
    void itIsNamedUntilItIsRenamed(String from) throws IOException {
        Project project =
                new Project(folder).tables("raw: {from: " + from + "}").fileIn("other", List.of());
        put(project, "log", "a\n").run();

        put(put(project, "log", "x\ny\n"), "newer", "b\n").run();
        put(project, "newest", "c\n").run();

        assertThat(project.rows("raw", "body, file")).containsExactly("a log", "b newer", "c newest");
        assertThat(warnings(project)).singleElement().asString().contains("log was replaced", "Rename it");

        Files.move(folder.resolve("inbox/log"), folder.resolve("inbox/again"));
        assertThat(project.run().rows("raw", "body")).containsExactly("a", "b", "c", "x", "y");
        assertThat(warnings(project)).isEmpty();
    }

    @Test
    void itIsReadOnOnceItIsPutBackAndForgottenOnceItIsGone() throws IOException {
        Project project = put(put(new Project(folder).tables(RAW), "one", "a\n"), "two", "b\n");
        try (PipelineRuntime warm = project.open()) {
            warm.executor().runDue(() -> false);
            put(put(project, "one", "x\n"), "two", "");
            warm.executor().runDue(() -> false);
            assertThat(warnings(project)).singleElement().asString().contains("one was replaced", "1 more");
            assertThat(warm.executor().runDue(() -> false)).isFalse();

            put(project, "one", "a\nc\n");
            warm.executor().runDue(() -> false);
            assertThat(warnings(project)).singleElement().asString().contains("two was replaced");
            Files.delete(folder.resolve("inbox/two"));
            warm.executor().runDue(() -> false);
        }
        assertThat(project.rows("raw", "body")).containsExactly("a", "b", "c");
        assertThat(warnings(project)).isEmpty();
    }

    @Test
    void oneThatWasReadInPartNoLongerHoldsTheWatermark() {
        Project project = new Project(folder)
                .table("watermark: {column: t, delay: 0}")
                .with(environment -> environment.withLimits(new BatchLimits(1, 1 << 30, 1000)));
        put(project, "log", Project.event("a", "x", 1, 0) + "\n" + Project.event("b", "x", 2, 0))
                .using(pipeline -> pipeline.executor().runAvailableNow(() -> !project.progress.isEmpty()));

        put(project, "log", Project.event("other", "x", 3, 0)).run();

        assertThat(project.rows("out", "id")).containsExactly("a");
        assertThat(project.using(opened -> opened.monitor().status()).get(0).watermark())
                .isEqualTo(Project.at(1));
    }

    @Test
    void aCaptureFileLikewise() {
        MemoryHub hub = new MemoryHub(3);
        List.of(0, 1, 2).forEach(partition -> hub.send(partition, Project.TEN, "of " + partition));
        Project project = new Project(folder)
                .tables("raw: {from: {files: {path: inbox, format: avro}}}")
                .bytes("inbox/1.avro", CaptureFiles.of(hub.events(0)))
                .run()
                .bytes("inbox/1.avro", CaptureFiles.of(hub.events(1)))
                .bytes("inbox/2.avro", CaptureFiles.of(hub.events(2)));

        assertThat(project.run().rows("raw", "body")).containsExactly("of 0", "of 2");
        assertThat(warnings(project)).hasSize(1);
    }
}
