package io.silt.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedDatabaseTest {
    // Each DuckDB has a temporary folder of its own.
    private static final String WHICH = "current_setting('temp_directory') AS db";

    @TempDir
    Path folder;

    private Silt silt;

    @BeforeEach
    void open() throws IOException {
        arrive("1");
        silt = Silt.open(folder.resolve("lake").toString(), Map.of("SILT_MEMORY_LIMIT", "300MiB"));
    }

    @AfterEach
    void close() {
        silt.close();
    }

    private void arrive(String name) throws IOException {
        Files.writeString(Files.createDirectories(folder.resolve("inbox")).resolve(name), name);
    }

    private StreamingQuery start(String table) {
        StreamingQuery query = silt.readStream()
                .files(folder.resolve("inbox").toString())
                .selectExpr(WHICH)
                .writeStream()
                .toTable(table);
        query.processAllAvailable();
        return query;
    }

    @Test
    void queriesBatchesAndSelectsShareOneDatabaseUntilTheLastHasEnded() throws IOException {
        StreamingQuery first = start("a");
        StreamingQuery second = start("b");
        List<Row> database = silt.sql("SELECT " + WHICH);
        assertThat(silt.sql("SELECT db FROM a UNION SELECT db FROM b")).isEqualTo(database);
        assertThat(silt.table("a").selectExpr(WHICH).collect()).isEqualTo(database);
        assertThat(silt.sql("SELECT current_setting('memory_limit') AS m")).hasToString("[{m=300.0 MiB}]");

        first.stop();
        arrive("2");
        second.processAllAvailable();
        assertThat(silt.sql("SELECT db FROM b")).containsExactly(database.get(0), database.get(0));

        Dataset later = silt.table("b");
        Path scratch = Path.of((String) database.get(0).asMap().get("db")).getParent();
        assertThat(scratch).exists();
        silt.close();
        assertThat(scratch).doesNotExist();
        assertThat(later.collect()).hasSize(2);
        start("a");
        assertThat(silt.sql("FROM a")).hasSize(2);
    }

    @Test
    void statementsLeaveNothingBehindForOthersEvenIfTheyFailOrOverlap() {
        start("gold.a");
        assertThat(silt.sql("SET GLOBAL TimeZone = 'Asia/Tokyo'; SELECT current_setting('TimeZone') AS z"))
                .hasToString("[{z=Asia/Tokyo}]");
        assertThat(silt.sql("SELECT current_setting('TimeZone') AS z")).hasToString("[{z=UTC}]");
        assertThatThrownBy(() -> silt.sql("SELECT db::INTEGER FROM gold.a")).hasMessageContaining("Conversion Error");

        List<CompletableFuture<List<Row>>> overlapping = IntStream.range(0, 8)
                .mapToObj(any -> CompletableFuture.supplyAsync(
                        () -> silt.sql("SELECT count(*) AS n FROM gold.a"), work -> new Thread(work).start()))
                .toList();
        assertThat(overlapping).allSatisfy(rows -> assertThat(rows.join()).hasToString("[{n=1}]"));
        assertThat(silt.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal"))
                .isEmpty();
    }
}
