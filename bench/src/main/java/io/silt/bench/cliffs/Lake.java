package io.silt.bench.cliffs;

import static io.silt.internal.sql.Sql.literal;

import io.silt.internal.execution.Environment;
import io.silt.internal.execution.batch.BatchProgress;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** A folder with input tables, in which each run of a job fills a new table. */
final class Lake {
    private final Path folder;
    private final StringBuilder inputs = new StringBuilder();
    private int runs;

    Lake(Path folder) {
        this.folder = folder;
    }

    /** Fills a table with the rows of a query, in their order, and returns a Parquet file of them. */
    Path input(String name, String query) {
        Path file = folder.resolve(name).resolve("rows.parquet");
        try (Database database = new Database(null);
                Session session = database.newSession()) {
            Files.createDirectories(folder.resolve(name));
            session.execute("COPY (%s) TO %s".formatted(query, literal(file.toString())));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        inputs.append("%1$s: {from: {files: {path: %1$s, format: parquet}}}\n".formatted(name));
        run(inputs.toString());
        return file;
    }

    /** The job of a table with these keys, in YAML without indentation, which takes in all its input. */
    Cliff.Job table(String keys) {
        return () -> {
            String name = "run" + runs++;
            List<BatchProgress.Rows> batches = run(inputs + name + ":\n" + keys.indent(2));
            if (batches.stream().anyMatch(batch -> batch.totalQuarantined() > 0)) {
                throw new IllegalStateException("Rows were quarantined in " + keys);
            }
            return new Cliff.Result(
                    batches.stream().mapToLong(BatchProgress.Rows::output).sum(),
                    batches.stream().mapToLong(BatchProgress.Rows::state).max().orElseThrow());
        };
    }

    private List<BatchProgress.Rows> run(String tables) {
        List<BatchProgress.Rows> batches = new CopyOnWriteArrayList<>();
        Environment environment =
                Environment.of(new Settings(Map.of())).withListener(batch -> batches.add(batch.rows()));
        try (PipelineRuntime pipeline = PipelineRuntime.open(
                Files.writeString(folder.resolve("pipeline.yaml"), "storage: lake\ntables:\n" + tables.indent(2)),
                environment,
                Lake.class.getClassLoader())) {
            pipeline.executor().runAvailableNow(() -> false);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return batches;
    }
}
