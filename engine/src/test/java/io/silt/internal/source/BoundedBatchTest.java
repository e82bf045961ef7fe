package io.silt.internal.source;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.checkpoint.Checkpoint;
import io.silt.internal.checkpoint.StateFile;
import io.silt.internal.execution.Environment;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import io.silt.testing.Project;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** However input is cut into batches, every row comes through once, and none becomes late by the cut. */
class BoundedBatchTest {
    private static final String RAW = "raw: {from: {files: {path: inbox}}}\n";
    private static final String WATERMARK = "watermark: {column: t, delay: 0}";

    @TempDir
    Path folder;

    private static UnaryOperator<Environment> rowsPerBatch(int rows) {
        return environment -> environment.withLimits(new BatchLimits(rows, 1 << 30, 1000));
    }

    private static List<String> shuffled(int from, int until) {
        List<String> events = IntStream.range(from, until)
                .mapToObj(i -> event("e" + i, "k", i, i))
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.shuffle(events, new Random(from));
        return events;
    }

    private static void assertAllOnTime(Project project, int rows, int batchRows) {
        assertThat(project.rows("out", "count(*), count(DISTINCT id)")).containsExactly(rows + " " + rows);
        assertThat(project.rows("out_quarantine", "reason")).isEmpty();
        assertThat(project.progress)
                .filteredOn(batch -> batch.table().equals("out"))
                .hasSizeGreaterThan(2)
                .allMatch(batch -> batch.rows().input() <= batchRows);
    }

    @Test
    void aLargeFileHoldsTheWatermarkThroughEveryLayerAndEveryRestart() {
        Project project = new Project(folder)
                .with(rowsPerBatch(10))
                .fileIn("inbox", shuffled(0, 45))
                .tables(RAW + "typed: {from: raw, " + Project.PARSE + "}\nout: {from: typed, dedup: [id], " + WATERMARK
                        + "}");
        for (boolean finished = false; !finished; ) {
            int before = project.progress.size();
            try (PipelineRuntime pipeline = project.open()) {
                finished = pipeline.executor().runAvailableNow(() -> project.progress.size() >= before + 4);
            }
        }
        assertAllOnTime(project, 45, 20);
        assertThat(project.progress.get(project.progress.size() - 1).watermark())
                .isEqualTo(Project.at(44));
    }

    @Test
    void aLargeCommitIsSplit() {
        Project project = new Project(folder)
                .tables(RAW + "out: {from: raw, " + Project.PARSE + ", dedup: [id], " + WATERMARK + "}")
                .run();
        project.fileIn("inbox", shuffled(0, 45));
        try (PipelineRuntime pipeline = project.open()) {
            pipeline.executor().catchUpTable("raw", () -> false);
        }
        assertAllOnTime(project.with(rowsPerBatch(10)).run(), 45, 10);
    }

    @Test
    void aFirstRunReadsAnExistingTableInTimeOrder() {
        String typed = "typed: {from: {files: {path: inbox, maxFilesPerTrigger: 1}}, " + Project.PARSE + "}\n";
        Project project = new Project(folder)
                .tables(typed)
                .fileIn("inbox", shuffled(60, 100))
                .fileIn("inbox", shuffled(0, 7))
                .fileIn("inbox", shuffled(7, 60))
                .file("{\"id\":\"timeless\"}")
                .run();
        project.tables(typed + "middle: {from: typed, sql: FROM input WHERE t IS NOT NULL}\nall: {from: typed, "
                + WATERMARK + "}\nout: {from: middle, dedup: [id], " + WATERMARK + "}");
        assertAllOnTime(project.with(rowsPerBatch(10)).run(), 100, 20);
        assertThat(project.rows("all_quarantine", "reason, decode(body)->>'id'"))
                .containsExactly("no_event_time timeless");
        assertThat(project.progress)
                .filteredOn(batch -> batch.table().equals("out"))
                .allMatch(batch -> batch.rows().state() <= 20);
    }

    @Test
    void aFirstRunForTwoEventTimesMakesNeitherLate() {
        String typed = "typed: {from: {files: {path: inbox}}, " + Project.PARSE
                + ", sql: 'SELECT *, t - INTERVAL (2 * v) MINUTES AS back FROM input'}\n";
        Project project = new Project(folder)
                .tables(typed)
                .fileIn("inbox", shuffled(0, 60))
                .run();
        project.tables(typed + "middle: {from: typed}\nforth: {from: middle, " + WATERMARK
                + "}\nout: {from: middle, dedup: [id], watermark: {column: back, delay: 0}}");
        assertAllOnTime(project.with(rowsPerBatch(10)).run(), 60, 20);
    }

    @Test
    void aDamagedFileGivesWhatItCanAndDoesNotBlockTheFolder() throws IOException {
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (OutputStream gzip = new GZIPOutputStream(zipped)) {
            gzip.write("{\"id\":\"a\"}\n".getBytes(UTF_8));
        }
        Project project = new Project(folder)
                .table("")
                .bytes("inbox/cut.gz", Arrays.copyOf(zipped.toByteArray(), zipped.size() - 4))
                .bytes("inbox/header.gz", Arrays.copyOf(zipped.toByteArray(), 5))
                .file(event("b", "k", 0, 0));
        assertThat(project.run().run().rows("out", "id")).containsExactly("a", "b");
        assertThat(project.rows("out_quarantine", "source->>'file', reason, left(decode(body), 10)"))
                .containsExactly("cut.gz malformed Unreadable", "header.gz malformed Unreadable");
    }

    @Test
    void aFileThatGrowsIsReadOnAndOneThatIsReplacedIsNot() {
        Project project = new Project(folder)
                .tables(RAW)
                .bytes("inbox/log", "a\nb\n".getBytes(UTF_8))
                .run();
        project.bytes("inbox/log", "a\nb\nc\n".getBytes(UTF_8))
                .run()
                .bytes("inbox/log", "a\nb\nc\n".getBytes(UTF_8))
                .run();
        assertThat(project.write("inbox/old", "d".getBytes(UTF_8)).toFile().setLastModified(1000))
                .isTrue();
        assertThat(project.run().rows("raw", "body, file, line"))
                .containsExactly("a log 1", "b log 2", "c log 3", "d old 1");
        assertThat(project.bytes("inbox/log", "x\ny\nz\n".getBytes(UTF_8)).run().rows("raw", "body"))
                .containsExactly("a", "b", "c", "d");
    }

    @Test
    void stateIsWrittenInProportionToTheBatchAndStaysInFewFiles() {
        Project project = new Project(folder)
                .table("dedup: [id]")
                .fileIn("inbox", shuffled(0, 5000))
                .run();
        IntStream.range(0, 40).forEach(i -> project.file(event("new" + i, "k", 0, 0), event("e" + i, "k", 0, 0)));
        Checkpoint checkpoint = new Checkpoint(new Location(new LocalStorage(folder), "lake/_checkpoints/out"));
        StateFile large = checkpoint.latest().orElseThrow().state().get("dedup").get(0);

        assertThat(project.run().rows("out", "count(*)")).containsExactly("5040");
        Map<String, List<StateFile>> state = checkpoint.latest().orElseThrow().state();
        assertThat(state.get("dedup")).startsWith(large).hasSizeLessThan(12);
        assertThat(checkpoint.folder().child("state").list())
                .hasSize(state.values().stream().mapToInt(List::size).sum());
        assertThat(checkpoint.folder().child("records").list()).hasSize(5);
    }
}
