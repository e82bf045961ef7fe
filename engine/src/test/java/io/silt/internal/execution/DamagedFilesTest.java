package io.silt.internal.execution;

import static io.silt.testing.Project.PARSE;
import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.silt.SiltException;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.QueryException;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.StorageException;
import io.silt.testing.Project;
import io.silt.testing.WatchedStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage names its file and a remedy that works, and is never taken for the fault of a row. */
class DamagedFilesTest {
    private static final String SILVER = "silver: {from: {files: {path: inbox}}, " + PARSE + ", dedup: id%s}\n";

    @TempDir
    Path folder;

    private Project project(String options) {
        return new Project(folder)
                .tables(SILVER.formatted(options))
                .fileIn(
                        "inbox",
                        IntStream.range(0, 200)
                                .mapToObj(i -> event("event " + i, "x", i, i))
                                .toList())
                .run();
    }

    private static byte[] halved(byte[] content) {
        return Arrays.copyOf(content, content.length / 2);
    }

    private Path damage(Project project, String place, String name, UnaryOperator<byte[]> change) throws IOException {
        Path file = folder.resolve("lake/" + place)
                .resolve(project.stored(place).stream()
                        .filter(stored -> stored.matches(name))
                        .findFirst()
                        .orElseThrow());
        return Files.write(file, change.apply(Files.readAllBytes(file)));
    }

    private static void assertExplained(ThrowingCallable work, String... parts) {
        assertThatThrownBy(work)
                .isInstanceOf(SiltException.class)
                .hasMessageContainingAll(parts)
                .hasMessageNotContainingAny("Unexpected", "TRY_CAST", "scratch")
                .satisfies(failure ->
                        assertThat(failure.getCause() instanceof QueryException).isFalse());
    }

    @ParameterizedTest
    @ValueSource(strings = {"dedup", "source-files"})
    void aRefreshMendsATruncatedStateFile(String state) throws IOException {
        Project project = project("").file(event("new", "x", 0, 0));
        Path file = damage(project, "_checkpoints/silver/state", state + ".*", DamagedFilesTest::halved);

        assertExplained(project::run, file + " is damaged", "silt refresh");

        assertThat(project.refresh("silver").rows("silver", "count(*)")).containsExactly("201");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDataFileThatIsRestoredIsReadAgain(boolean truncated) throws IOException {
        Project project = project("").tables(SILVER.formatted("") + "gold: {from: silver}");
        byte[] whole = Files.readAllBytes(damage(project, "silver", "part.*", UnaryOperator.identity()));
        Path file = damage(project, "silver", "part.*", content -> {
            Arrays.fill(content, 30, 300, (byte) 0xff);
            return truncated ? halved(content) : content;
        });

        try (PipelineRuntime warm =
                project.open(WatchedStorage.watch(project.environment(), (operation, key, call) -> call.run()))) {
            assertExplained(
                    () -> warm.executor().runAvailableNow(() -> false), "gold: " + file + " is damaged", "Restore it");
            Files.write(file, whole);
            warm.executor().runAvailableNow(() -> false);
        }

        assertThat(project.rows("gold", "count(*)")).containsExactly("200");
    }

    @Test
    void aTruncatedLogCheckpointCanBeDeleted() throws IOException {
        Project project = project(", tableProperties: {delta.checkpointInterval: 1}");
        Path file = damage(project, "silver/_delta_log", ".*checkpoint.parquet", DamagedFilesTest::halved);

        assertExplained(project::run, file + " is damaged", "delete it");

        Files.delete(file);
        assertThat(project.run().rows("silver", "count(*)")).containsExactly("200");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 30})
    void aTruncatedCommitIsNotTakenForAWholeOne(int length) throws IOException {
        Project project = project("");
        Path file = damage(project, "silver/_delta_log", "0*1.json", content -> Arrays.copyOf(content, length));

        assertExplained(project::run, file + " is damaged", "Restore it");
        assertExplained(() -> project.sql("FROM silver"), file + " is damaged");
    }

    @Test
    void aTruncatedBatchRecord() throws IOException {
        Project project = project("");
        Path file = damage(project, "_checkpoints/silver/records", "0*1.json", DamagedFilesTest::halved);

        assertExplained(project::run, file + " is damaged", "silt refresh");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'commitInfo':{}}",
                "{'metaData':{'id':'a'}}",
                "{'metaData':{'id':'a','schemaString':'{'}}",
                "{'metaData':{'id':'a','schemaString':'{}'}}"
            })
    void aLogWithoutASchema(String action) {
        Project project = new Project(folder).tables("out: {from: {delta: {path: other}}}");
        project.write(
                "other/_delta_log/00000000000000000000.json",
                ("{'protocol':{'minReaderVersion':1,'minWriterVersion':2}}\n" + action)
                        .replace('\'', '"')
                        .getBytes(UTF_8));

        assertThatThrownBy(project::run)
                .isInstanceOf(SiltException.class)
                .hasMessageContainingAll(folder.resolve("other").toString(), "holds no schema");
    }

    @Test
    void aFullDiskNamesTheTemporaryFolder() {
        assumeTrue(Files.exists(Path.of("/dev/full")));
        try (Database database = new Database(null);
                Session session = database.newSession()) {
            assertThatThrownBy(() -> session.execute("COPY (FROM range(9)) TO '/dev/full' (FORMAT parquet)"))
                    .isInstanceOf(StorageException.class)
                    .hasMessageContainingAll("temporary folder", "is full", "java.io.tmpdir");
        }
    }
}
