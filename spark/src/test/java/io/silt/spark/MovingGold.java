package io.silt.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.execution.Environment;
import io.silt.internal.execution.TableOwnership;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A pipeline whose table {@code gold} changes engines, and a copy that gets the same events and stays with Silt. */
final class MovingGold {
    final Twins moving;
    private final Twins staying;
    private int rounds;

    /** {@code more} is YAML that follows the definition of {@code gold}. */
    MovingGold(Path folder, String outputMode, String more) {
        String tables = """
                events:
                  from: {files: {path: inbox}}
                  %s
                  sql: SELECT * REPLACE (lower(k) AS k) FROM input
                gold:
                  from: events
                  watermark: {column: t, delay: 2 minutes}
                  window: {size: 5 minutes}
                  groupBy: [k]
                  aggregate: {n: count(*), total: sum(v)}
                  outputMode: %s
                """.formatted(Twins.PARSE, outputMode) + more;
        moving = new Twins(folder.resolve("moving"), tables);
        staying = new Twins(folder.resolve("staying"), tables);
    }

    /** Delivers the next eleven minutes of events, so that windows stay open across rounds, and runs Silt. */
    MovingGold advance() {
        List<String> events = IntStream.range(rounds * 33, rounds * 33 + 33)
                .mapToObj(
                        i -> Twins.event("e" + i, i % 4 == 0 ? null : "K" + i % 4, Twins.START.plusSeconds(20L * i), i))
                .toList();
        rounds++;
        moving.deliver("inbox", events).runSilt();
        staying.deliver("inbox", events).runSilt();
        return this;
    }

    List<String> rows() {
        return moving.siltRows("gold", "*");
    }

    List<String> expected() {
        return staying.siltRows("gold", "*");
    }

    void assertSame(String table) {
        assertThat(moving.siltRows(table, "*")).isNotEmpty().isEqualTo(staying.siltRows(table, "*"));
    }

    PipelineRuntime silt(boolean takeOver) {
        return PipelineRuntime.open(
                moving.file(),
                Environment.of(new Settings(Map.of(TableOwnership.TAKE_OVER, String.valueOf(takeOver)))),
                getClass().getClassLoader());
    }

    void refresh(String table, boolean takeOver) {
        try (PipelineRuntime pipeline = silt(takeOver)) {
            assertThat(pipeline.admin().refresh(table, () -> false)).isTrue();
        }
    }
}
