package io.silt.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.internal.checkpoint.OwnershipFile;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.storage.Location;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScaleOutTest {
    // Static, since a task can reach nothing else of the test.
    private static final AtomicReference<Runnable> DURING_WRITE = new AtomicReference<>();

    @TempDir
    Path folder;

    private static ScaleOut onSpark(MovingGold gold, String table) {
        return ScaleOut.open(gold.moving.file(), new Settings(Map.of()), List.of(table), TestSpark.SESSION);
    }

    @Test
    void upsertsOnceAndPassesOverDeletesButNotOverARebuiltSource() {
        MovingGold gold = new MovingGold(folder, "update", "").advance();
        ScaleOut spark = onSpark(gold, "gold");
        assertThatThrownBy(spark::runAvailableNow).hasMessageContaining("submit it with --refresh");
        spark.refresh(false);
        List<String> rebuilt = gold.rows();
        gold.assertSame("gold");

        gold.advance();
        assertThat(gold.rows()).isEqualTo(rebuilt);
        try (PipelineRuntime silt = gold.silt(true)) {
            assertThat(silt.admin()
                            .delete("events", "v = 1", false, () -> false)
                            .rows())
                    .isOne();
            assertThat(silt.executor().runAvailableNow(() -> false)).isTrue();
            assertThat(silt.admin().maintenance().optimize(null, () -> false)).containsOnlyKeys("events");
            assertThatThrownBy(() -> silt.admin().delete("gold", "n = 1", false, () -> false))
                    .hasMessageContaining("runs on Spark");
        }
        assertThatThrownBy(() -> gold.refresh("gold", false)).hasMessageContaining("--take-over");
        spark.runAvailableNow();
        gold.assertSame("gold");

        gold.refresh("events", true);
        assertThatThrownBy(spark::runAvailableNow).hasMessageContaining("Its source was rebuilt");
    }

    @Test
    void createsAMissingTableThatSiltThenLooksUp() {
        MovingGold gold = new MovingGold(folder, "complete", "");
        gold.moving.define("events:\n  from: {files: {path: inbox}}\n  " + Twins.PARSE + "\n");
        gold.advance();
        gold.moving.define("""
                events:
                  from: {files: {path: inbox}}
                  %s
                totals: {from: events, aggregate: {n: count(*)}, outputMode: complete}
                copy: {from: events}
                shares: {from: copy, sql: "SELECT id, n FROM input, totals"}
                """.formatted(Twins.PARSE));

        onSpark(gold, "totals").runAvailableNow();
        onSpark(gold, "copy").runAvailableNow();
        gold.moving.runSilt();

        assertThat(gold.moving.siltRows("shares", "n")).hasSize(33).containsOnly("{n=33}");
        assertThatThrownBy(() -> onSpark(gold, "events")).hasMessageContaining("it reads tables only");
    }

    @Test
    void writesABatchOnceAndNotAtAllIfSiltTakesOverMeanwhile() {
        MovingGold gold = new MovingGold(folder, "append", "").advance();
        String path = folder.resolve("moving/lake/gold").toString();
        Dataset<Row> stored = TestSpark.SESSION.read().format("delta").load(path);
        Dataset<Row> row = TestSpark.SESSION.createDataFrame(stored.takeAsList(1), stored.schema());
        try (PipelineRuntime running = gold.silt(false)) {
            running.executor().runAvailableNow(() -> false);
            FencedTable table = new FencedTable(TestSpark.SESSION, running.outline("gold"), path);
            new OwnershipFile(OwnershipFile.SPARK, false)
                    .write(running.outline("gold").checkpoint());
            table.takeOver(FencedTable.ownerOf(FencedTable.latest(TestSpark.SESSION, path)), "spark-1", row);
            assertThat(running.executor().runAvailableNow(() -> false)).isTrue();
            table.write("spark-1", 0, row);
            table.write("spark-1", 0, row);
            assertThat(gold.rows()).hasSize(2);

            DURING_WRITE.set(() -> gold.refresh("gold", true));
            Dataset<Row> overtaken = row.repartition(1).filter((FilterFunction<Row>) any -> {
                DURING_WRITE.getAndSet(() -> {}).run();
                return true;
            });
            assertThatThrownBy(() -> table.write("spark-1", 1, overtaken))
                    .hasMessageContaining("belongs to another query now");
        }
        gold.advance().assertSame("gold");
    }

    @Test
    void reachesStorageThroughHadoop() {
        Location root = HadoopStorage.locate("file://" + folder + "/", new Configuration());
        assertThat(OwnershipFile.read(root.child("a"))).isEmpty();
        new OwnershipFile("app", true).write(root.child("a"));
        new OwnershipFile(OwnershipFile.SPARK, false).write(root.child("a"));

        assertThat(OwnershipFile.isOnSpark(root.child("a"))).isTrue();
        assertThat(root.list()).map(root::relativize).containsExactly("a/control.json");
        assertThatThrownBy(() -> HadoopStorage.locate("http://127.0.0.1/a?sig=secret", new Configuration())
                        .read())
                .hasMessageContaining("abfss://")
                .hasMessageNotContaining("secret");
    }
}
