package io.silt.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.JavaValues;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** One pipeline file and its inboxes, with Silt's tables in {@code lake} and Spark's in {@code spark}. */
final class Twins {
    /** In the past, so that no event is ahead of the clock. */
    static final Instant START = Instant.parse("2024-03-01T10:00:00Z");

    static final String PARSE = "parse: {columns: {id: string, k: string, t: timestamp, v: long}}";

    private static final Settings NO_SETTINGS = new Settings(Map.of());
    private static final Database READER = new Database(null);

    private final Path folder;
    private int files;

    /** The tables are YAML without indentation, and start on line 3 of the file. */
    Twins(Path folder, String tables) {
        this.folder = folder;
        define(tables);
    }

    void define(String tables) {
        write(file(), "storage: lake\ntables:\n" + tables.indent(2));
    }

    static String event(String id, String key, Instant time, Object value) {
        return "{\"id\":%s,\"k\":%s,\"t\":%s,\"v\":%s}".formatted(json(id), json(key), json(time), value);
    }

    private static String json(Object text) {
        return text == null ? "null" : "\"" + text + "\"";
    }

    Path file() {
        return folder.resolve("pipeline.yaml");
    }

    /** Adds a file that is newer than all before it. */
    Twins deliver(String inbox, List<String> lines) {
        files++;
        write(folder.resolve(inbox).resolve((1000 + files) + ".jsonl"), String.join("\n", lines) + "\n");
        return this;
    }

    private void write(Path file, String text) {
        try {
            Files.createDirectories(file.getParent());
            Files.setLastModifiedTime(Files.writeString(file, text), FileTime.from(START.plusSeconds(files)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Twins runSilt() {
        try (PipelineRuntime pipeline = PipelineRuntime.open(
                file(), Environment.of(NO_SETTINGS), getClass().getClassLoader())) {
            assertThat(pipeline.executor().runAvailableNow(() -> false)).isTrue();
        }
        return this;
    }

    SparkPipeline openSpark() {
        return openSpark("spark");
    }

    SparkPipeline openSpark(String root) {
        return SparkPipeline.open(file(), NO_SETTINGS, folder.resolve(root), TestSpark.SESSION);
    }

    List<String> siltRows(String table, String columns) {
        return rows("lake/" + table, columns);
    }

    List<String> sparkRows(String table, String columns) {
        return rows("spark/" + table, columns);
    }

    // Silt's reader serves both sides, since Spark takes a second to open a table.
    private List<String> rows(String path, String columns) {
        DeltaTable table = new DeltaTable(new Location(new LocalStorage(folder), path), READER, Clock.systemUTC());
        if (!table.log().update().exists()) {
            return List.of();
        }
        try (Session session = READER.newSession()) {
            String query = "SELECT " + columns + " FROM ("
                    + table.read(session, table.log().latest()) + ")";
            return JavaValues.rows(session, query).stream()
                    .map(row -> row.asMap().toString())
                    .sorted()
                    .toList();
        }
    }
}
