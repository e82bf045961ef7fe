package io.silt.testing;

import static io.silt.internal.sql.Sql.literal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.Row;
import io.silt.internal.admin.Erasure;
import io.silt.internal.admin.QuarantineReplay;
import io.silt.internal.admin.Refresh;
import io.silt.internal.delta.log.TransactionLog;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.execution.Environment;
import io.silt.internal.execution.batch.BatchProgress;
import io.silt.internal.operator.errors.Quarantine;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.JavaValues;
import io.silt.internal.sql.ParquetFile;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Json;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A user's folder: a pipeline file, an inbox and a lake. Every run is a cold start. */
public final class Project {
    public static final Instant TEN = Instant.parse("2026-03-01T10:00:00Z");
    public static final String PARSE = "parse: {columns: {id: string, k: string, t: timestamp, v: long}}";
    private static final Database READER = new Database(null);

    public final Path folder;
    public final TestClock clock = new TestClock();
    public final List<BatchProgress> progress = new CopyOnWriteArrayList<>();
    private Environment environment =
            Environment.of(new Settings(Map.of())).withClock(clock).withListener(progress::add);
    private int files;

    public Project(Path folder) {
        this.folder = folder;
        write("inbox/.keep", new byte[0]);
    }

    /** An event for {@link #PARSE}, some minutes after ten. */
    public static String event(String id, String key, double minutes, long value) {
        return Json.object()
                .put("id", id)
                .put("k", key)
                .put("t", at(minutes).toString())
                .put("v", value)
                .toString();
    }

    public static Instant at(double minutes) {
        return TEN.plusMillis(Math.round(minutes * 60_000));
    }

    /** Defines the tables, given as YAML without indentation. */
    public Project tables(String yaml) {
        write("pipeline.yaml", ("storage: lake\ntables:\n" + yaml.indent(2)).getBytes(UTF_8));
        return this;
    }

    /** Defines the one table {@code out}, which parses a file a batch and then does these steps. */
    public Project table(String steps) {
        return tables(
                "out:\n" + ("from: {files: {path: inbox, maxFilesPerTrigger: 1}}\n" + PARSE + "\n" + steps).indent(2));
    }

    public Project with(UnaryOperator<Environment> change) {
        environment = change.apply(environment);
        return this;
    }

    public Environment environment() {
        return environment;
    }

    public Project file(String... lines) {
        return fileIn("inbox", List.of(lines));
    }

    public Project fileIn(String inbox, List<String> lines) {
        return bytes(
                inbox + "/" + (1000 + files) + ".jsonl",
                lines.stream().map(line -> line + "\n").collect(joining()).getBytes(UTF_8));
    }

    /** Adds an input file that is newer than all before it. */
    public Project bytes(String name, byte[] content) {
        assertThat(write(name, content)
                        .toFile()
                        .setLastModified(TEN.plusSeconds(files++).toEpochMilli()))
                .isTrue();
        return this;
    }

    public Path write(String name, byte[] content) {
        try {
            Files.createDirectories(folder.resolve(name).getParent());
            return Files.write(folder.resolve(name), content);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public PipelineRuntime open() {
        return open(environment);
    }

    public PipelineRuntime open(Environment other) {
        return PipelineRuntime.open(
                folder.resolve("pipeline.yaml"), other, getClass().getClassLoader());
    }

    public Project run() {
        try (PipelineRuntime pipeline = open()) {
            assertThat(pipeline.executor().runAvailableNow(() -> false)).isTrue();
        }
        return this;
    }

    public Project refresh(String table) {
        try (PipelineRuntime pipeline = open()) {
            assertThat(pipeline.admin().refresh(table, () -> false)).isTrue();
        }
        return this;
    }

    /** The result of a query as {@code silt sql} runs it, a row a string, in the query's order. */
    public List<String> sql(String query) {
        List<String> rows = new ArrayList<>();
        try (PipelineRuntime pipeline = open()) {
            pipeline.adhoc()
                    .query(
                            query,
                            (session, prepared) ->
                                    JavaValues.rows(session, prepared).forEach(row -> rows.add(show(row))));
        }
        return rows;
    }

    /** Dates each stored file by the test's clock, and tells {@code requests} of each call. */
    public Project onSimulatedTime(Consumer<String> requests) {
        return with(real -> WatchedStorage.watch(real, (operation, key, call) -> {
            requests.accept(operation + " " + key);
            File file = new File("/" + key);
            boolean fresh = WatchedStorage.changesSomething(operation) && (operation.equals("write") || !file.exists());
            call.run();
            if (fresh && file.exists()) {
                assertThat(file.setLastModified(clock.millis())).isTrue();
            }
        }));
    }

    /** The names of the files below a folder of the lake. */
    public List<String> stored(String path) {
        Location location = new Location(new LocalStorage(folder), "lake/" + path);
        return location.list().stream().map(location::relativize).toList();
    }

    /** Does something with the pipeline, from a cold start. */
    public <T> T using(Function<PipelineRuntime, T> work) {
        try (PipelineRuntime pipeline = open()) {
            return work.apply(pipeline);
        }
    }

    public Project refreshSince(String table, Instant since) {
        boolean finished = using(pipeline -> pipeline.admin()
                .refresh(pipeline.admin().planRefresh(new Refresh.Request(table, since, false)), () -> false));
        assertThat(finished).isTrue();
        return this;
    }

    public QuarantineReplay.Result replay(String table, Quarantine.Reason... reasons) {
        return using(pipeline -> pipeline.admin().replay(table, List.of(reasons), () -> false));
    }

    public Erasure.Result purge(String table, String where) {
        return using(pipeline -> pipeline.admin().delete(table, where, true, () -> false));
    }

    /** The files of the lake that have a text in their name, their bytes or, once decoded, their rows. */
    public List<String> filesWith(String text) {
        try (Stream<Path> all = Files.walk(folder.resolve("lake"));
                Session session = READER.newSession()) {
            List<String> found = new ArrayList<>();
            for (Path file : all.toList()) {
                String rows = "SELECT count(*) FROM %s stored WHERE contains(stored::VARCHAR, %s)"
                        .formatted(ParquetFile.scan(List.of(file)), literal(text));
                if (file.toString().contains(text)
                        || (Files.isRegularFile(file)
                                && new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1).contains(text))
                        || (file.toString().endsWith(".parquet")
                                && session.number(rows).orElseThrow() > 0)) {
                    found.add(folder.relativize(file).toString());
                }
            }
            return found;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Project setting(String name, String value) {
        Map<String, String> values = new HashMap<>(environment.settings().values());
        values.put(name, value);
        return with(before -> new Environment(
                new Settings(values),
                before.clock(),
                before.storage(),
                before.hubs(),
                before.limits(),
                before.listener()));
    }

    public DeltaTable delta(String table) {
        return new DeltaTable(new Location(new LocalStorage(folder), "lake/" + table.replace('.', '/')), READER, clock);
    }

    /** The values of some expressions over a table, a row a string, sorted. A table that does not exist has no rows. */
    public List<String> rows(String table, String expressions) {
        DeltaTable delta = delta(table);
        TransactionLog.FileSnapshot now = delta.log().latest();
        if (!now.snapshot().exists()) {
            return List.of();
        }
        try (Session session = READER.newSession()) {
            return JavaValues.rows(session, "SELECT " + expressions + " FROM (" + delta.read(session, now) + ")")
                    .stream()
                    .map(Project::show)
                    .sorted()
                    .toList();
        }
    }

    private static String show(Row row) {
        return row.asMap().values().stream().map(Project::showValue).collect(joining(" "));
    }

    private static String showValue(Object value) {
        if (value instanceof byte[] bytes) {
            return new String(bytes, UTF_8);
        }
        return String.valueOf(value).replaceAll("^2026-03-01T(\\d\\d:\\d\\d):00Z$", "$1");
    }
}
