package io.silt.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Feeds the same random streams to Silt and to Spark, and compares every table after every batch. */
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class DifferentialTest {
    private static final long SEED = Long.getLong("silt.seed", 1);
    private static final int BATCHES = Integer.getInteger("silt.batches", 4);

    private static final String WATERMARK = "watermark: {column: t, delay: 3 minutes}\n";
    // Silt quarantines rows without any key, where Spark takes them for one another.
    private static final String DEDUP = "expect: {identified: id IS NOT NULL}\ndedup: [id]\n";
    private static final String TUMBLING = "window: {size: 3 minutes}\n";
    private static final String SLIDING = "window: {size: 5 minutes, slide: 2 minutes}\n";
    private static final String SESSION = "window: {gap: 1 minute}\n";
    private static final String TOTALS =
            "aggregate: {n: count(*), known: count(v), total: sum(v), mean: avg(v), low: min(v), latest: max(t)}\n";
    private static final String BY_KEY = "groupBy: [k]\n" + TOTALS;
    private static final String UPDATE = "outputMode: update\n";
    private static final String COMPLETE = "outputMode: complete\n";

    /** The table that the joins take as their second stream. */
    private static final String OTHER = "other";

    private static Map<String, String> stepsByTable() {
        Map<String, String> steps = new LinkedHashMap<>();
        steps.put(OTHER, "sql: SELECT id, upper(id) AS loud, k, t, v * 2 AS v FROM input\nexpect: {small: v < 150}\n");
        steps.put("keys_update", WATERMARK + BY_KEY + UPDATE + "having: n % 3 <> 0\n");
        steps.put("keys_complete", BY_KEY + COMPLETE);
        steps.put("tumbling_append", WATERMARK + TUMBLING + BY_KEY + "having: k IS NULL OR k < 'k3'\n");
        steps.put("tumbling_update", WATERMARK + TUMBLING + BY_KEY + UPDATE);
        steps.put("tumbling_complete", WATERMARK + TUMBLING + TOTALS + COMPLETE);
        steps.put("sliding_append", WATERMARK + SLIDING + BY_KEY);
        steps.put("sliding_update", WATERMARK + SLIDING + BY_KEY + UPDATE);
        steps.put("sliding_complete", WATERMARK + SLIDING + BY_KEY + COMPLETE + "having: max(v) > 40\n");
        steps.put("session_append", WATERMARK + SESSION + BY_KEY);
        steps.put("session_complete", WATERMARK + SESSION + BY_KEY + COMPLETE);
        steps.put("dedup_forever", "expect: {identified: id IS NOT NULL OR k IS NOT NULL}\ndedup: [id, k]\n");
        steps.put("dedup_within_watermark", WATERMARK + DEDUP);
        steps.put("dedup_tumbling_append", WATERMARK + DEDUP + TUMBLING + BY_KEY);
        steps.put("dedup_sliding_update", WATERMARK + DEDUP + SLIDING + BY_KEY + UPDATE);
        steps.put("dedup_session_complete", WATERMARK + DEDUP + SESSION + BY_KEY + COMPLETE);
        steps.put("inner_join", WATERMARK + join("inner"));
        steps.put("left_join", WATERMARK + join("left"));
        steps.put("inner_join_tumbling", WATERMARK + join("inner") + TUMBLING + BY_KEY);
        steps.put("inner_join_tumbling_update", WATERMARK + join("inner") + TUMBLING + BY_KEY + UPDATE);
        steps.put("left_join_sliding", WATERMARK + join("left") + SLIDING + BY_KEY);
        steps.put("dedup_left_join_session", WATERMARK + DEDUP + join("left") + SESSION + BY_KEY);
        return steps;
    }

    private static String join(String type) {
        return "join: {table: %s, keys: [k], watermark: {column: t, delay: 4 minutes}, within: 1 minute, type: %s}\n"
                .formatted(OTHER, type);
    }

    private record AfterBatch(List<String> silt, List<String> spark) {}

    @TestFactory
    Stream<DynamicTest> tablesAgreeAfterEveryBatch(@TempDir Path folder) {
        Random seeds = new Random(SEED);
        StringBuilder tables = new StringBuilder();
        Map<String, RandomStream> streams = new LinkedHashMap<>();
        stepsByTable().forEach((table, steps) -> {
            String source = "from: {files: {path: inbox/" + table + "}}\n" + Twins.PARSE + "\n";
            tables.append(table).append(":\n").append((source + steps).indent(2));
            streams.put(table, new RandomStream(seeds.nextLong()));
        });
        Twins twins = new Twins(folder, tables.toString());
        SparkPipeline spark = twins.openSpark();
        Map<String, List<AfterBatch>> histories = new LinkedHashMap<>();
        for (int batch = 0; batch < BATCHES; batch++) {
            streams.forEach((table, stream) -> twins.deliver("inbox/" + table, stream.nextBatch()));
            twins.runSilt();
            spark.runAvailableNow();
            for (String table : streams.keySet()) {
                histories
                        .computeIfAbsent(table, absent -> new ArrayList<>())
                        .add(new AfterBatch(twins.siltRows(table, "*"), twins.sparkRows(table, "*")));
            }
        }
        return histories.entrySet().stream()
                .map(history -> dynamicTest(history.getKey(), () -> assertAgree(history.getKey(), history.getValue())));
    }

    private static void assertAgree(String table, List<AfterBatch> history) {
        for (int batch = 0; batch < history.size(); batch++) {
            assertThat(history.get(batch).silt())
                    .as("%s after batch %s, with -Dsilt.seed=%s", table, batch + 1, SEED)
                    .containsExactlyInAnyOrderElementsOf(history.get(batch).spark());
        }
        assertThat(history.stream().map(AfterBatch::spark).distinct())
                .as("the states that %s went through", table)
                .hasSizeGreaterThan(2);
    }
}
