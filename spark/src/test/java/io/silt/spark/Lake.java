package io.silt.spark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.sql.JavaValues;
import io.silt.internal.sql.Session;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import scala.jdk.javaapi.CollectionConverters;

/** Tables that Silt and Spark both work on. The rows of either come as the same text, with sorted columns. */
final class Lake {
    /** Values that engines escape in different ways in the name of a partition's folder. */
    static final List<String> AWKWARD = Arrays.asList(
            "a b", "50%", "%20", "a+b", "a:b", "a/b", "a=b", "it's", "\"q\"", "../up", "é日本", "*?[#", "", null);

    private final Path folder;
    private final Twins twins;
    private int events;

    Lake(Path folder) {
        this.folder = folder;
        this.twins = new Twins(folder, "");
    }

    Lake define(String tables) {
        twins.define(tables);
        return this;
    }

    /** One event for each key, whose {@code v} counts up from 1. */
    Lake deliver(List<String> keys) {
        List<String> lines = new ArrayList<>();
        for (String key : keys) {
            events++;
            String escaped = key == null ? null : key.replace("\"", "\\\"");
            lines.add(Twins.event("e" + events, escaped, Twins.START.plusSeconds(events), events));
        }
        twins.deliver("inbox", lines);
        return this;
    }

    Lake run() {
        twins.runSilt();
        return this;
    }

    Lake refresh(String table) {
        return with(pipeline ->
                assertThat(pipeline.admin().refresh(table, () -> false)).isTrue());
    }

    Lake compact(String table) {
        return with(pipeline -> assertThat(pipeline.admin()
                        .maintenance()
                        .optimize(table, () -> false)
                        .get(table)
                        .removed())
                .isPositive());
    }

    Lake with(Consumer<PipelineRuntime> work) {
        try (PipelineRuntime pipeline = PipelineRuntime.open(
                twins.file(), Environment.of(new Settings(Map.of())), getClass().getClassLoader())) {
            work.accept(pipeline);
        }
        return this;
    }

    Path path(String table) {
        return folder.resolve("lake").resolve(table);
    }

    /** Runs Spark SQL in which {@code @name} stands for a table. */
    Dataset<Row> spark(String sql) {
        return TestSpark.SESSION.sql(sql.replaceAll("@(\\w+)", "delta.`" + path("") + "/$1`"));
    }

    Dataset<Row> sparkChanges(String table, long firstVersion) {
        return TestSpark.SESSION
                .read()
                .format("delta")
                .option("readChangeFeed", true)
                .option("startingVersion", firstVersion)
                .load(path(table).toString());
    }

    List<String> silt(String sql) {
        List<String> rows = new ArrayList<>();
        with(pipeline -> pipeline.adhoc().query(sql, (session, prepared) -> rows.addAll(rows(session, prepared))));
        return rows;
    }

    static List<String> rows(Session session, String query) {
        return JavaValues.rows(session, query).stream().map(Lake::text).sorted().toList();
    }

    static List<String> rows(Dataset<Row> rows) {
        return rows.collectAsList().stream().map(Lake::text).sorted().toList();
    }

    private static String text(Object value) {
        if (value instanceof Row row) {
            Map<String, Object> fields = new HashMap<>();
            Arrays.stream(row.schema().fieldNames()).forEach(name -> fields.put(name, row.getAs(name)));
            return text(fields);
        }
        if (value instanceof io.silt.Row row) {
            return text(row.asMap());
        }
        if (value instanceof scala.collection.Map<?, ?> map) {
            return text(CollectionConverters.asJava(map));
        }
        if (value instanceof scala.collection.Seq<?> list) {
            return text(CollectionConverters.asJava(list));
        }
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> text(entry.getKey()) + "=" + text(entry.getValue()))
                    .sorted()
                    .collect(joining(", ", "{", "}"));
        }
        return value instanceof List<?> list
                ? list.stream().map(Lake::text).toList().toString()
                : flatText(value);
    }

    private static String flatText(Object value) {
        if (value instanceof Timestamp time) {
            return time.toInstant().toString();
        }
        if (value instanceof LocalDateTime time) {
            return time.toInstant(ZoneOffset.UTC).toString();
        }
        return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : String.valueOf(value);
    }
}
