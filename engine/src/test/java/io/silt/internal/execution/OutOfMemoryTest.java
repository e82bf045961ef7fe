package io.silt.internal.execution;

import static io.silt.testing.Project.at;
import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.Row;
import io.silt.Transform;
import io.silt.internal.admin.QuarantineReplay;
import io.silt.internal.sql.Database;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A batch that runs out of memory is halved, and only an event that is itself to blame is quarantined. The last try waits
 * for all other batches of the process, some of which other tests keep paused.
 */
@Isolated
class OutOfMemoryTest {
    private static final String HUNGRY = "transform: '" + Hungry.class.getName() + "'";
    private static final String ON_TIME = "watermark: {column: t, delay: 0}, dedup: [id]";

    @TempDir
    Path folder;

    /** Runs out of heap if the values of its rows add up to over 100. */
    public static final class Hungry implements Transform {
        @Override
        public String columns() {
            return "fed boolean";
        }

        @Override
        public List<Row> apply(List<Row> rows) {
            if (rows.stream()
                            .mapToLong(row -> row.get("v") instanceof Long v ? v : 0)
                            .sum()
                    > 100) {
                throw new OutOfMemoryError("Java heap space");
            }
            return rows.stream().map(row -> Row.of(Map.of("fed", true))).toList();
        }
    }

    /** Runs out of heap whatever its rows are, as one does whose model is too large. */
    public static final class Starved implements Transform {
        @Override
        public String columns() {
            return "fed boolean";
        }

        @Override
        public List<Row> apply(List<Row> rows) {
            throw new OutOfMemoryError("Java heap space");
        }
    }

    /** Newest first, so that a watermark which moved between the halves would make rows late. */
    private static List<String> events(int count, int large, long value) {
        return IntStream.range(0, count)
                .mapToObj(i -> event("e" + i, "k", -i, i == large ? value : 1))
                .toList();
    }

    private Project project(String from, String steps, List<String> events) {
        MemoryHub hub = new MemoryHub(1);
        events.forEach(event -> hub.send(0, at(0), event));
        Project project = new Project(folder).with(hub::in).fileIn("inbox", events);
        project.clock.advance(Duration.ofHours(1));
        project.write("empty/.keep", new byte[0]);
        return project.tables("""
                raw: {from: {files: {path: inbox}}}
                hub: {from: {eventHubs: {name: hub}}}
                out: {from: %s, %s, %s}""".formatted(from, Project.PARSE, steps));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{files: {path: inbox}}", "raw", "hub", "[raw, {files: {path: empty}}]"})
    void oneEventThatIsTooLargeCostsOnlyItself(String from) {
        Project project =
                project(from, HUNGRY + ", " + ON_TIME, events(12, 7, 101)).run();

        assertThat(project.rows("out", "count(*), count(DISTINCT id)")).containsExactly("11 11");
        assertThat(project.rows("out_quarantine", "reason, body"))
                .containsExactly("too_large " + event("e7", "k", -7, 101));
        assertThat(project.progress.stream()
                        .mapToLong(batch -> batch.rows().totalQuarantined())
                        .sum())
                .isEqualTo(1);
    }

    @Test
    void theSmallerSizeIsKeptForSomeBatchesAndGrowsBack() {
        List<String> events = IntStream.range(0, 400)
                .mapToObj(i -> event("e" + i, "k", 0, i < 100 ? 4 : 0))
                .toList();
        Project project = project("raw", HUNGRY, events).run();

        assertThat(project.progress)
                .filteredOn(batch -> batch.table().equals("out"))
                .map(batch -> batch.rows().input())
                .containsExactly(25L, 25L, 25L, 25L, 50L, 50L, 50L, 50L, 100L);
        assertThat(project.rows("out", "count(*), count(DISTINCT id)")).containsExactly("400 400");
    }

    @Test
    void aReplayIsHalvedTooAndLeavesWhatIsStillTooLarge() {
        Project project =
                project("raw", "expect: {none: v < 0}", events(6, 2, 101)).run();
        project.tables(
                "raw: {from: {files: {path: inbox}}}\nout: {from: raw, %s, %s}".formatted(Project.PARSE, HUNGRY));

        assertThat(project.replay("out")).isEqualTo(new QuarantineReplay.Result(6, 5, 1, 0));
        assertThat(project.rows("out", "id")).containsExactly("e0", "e1", "e3", "e4", "e5");
        assertThat(project.rows("out_quarantine", "reason")).containsExactly("too_large");
    }

    @Test
    void anEventThatExhaustsDuckDbIsQuarantined() {
        String sql = "sql: 'SELECT id, len(json_keys(to_json({x: repeat(k, v)}))) AS n FROM input'";
        Project project = project("raw", sql, events(2, 1, 150_000_000))
                .setting(Database.MEMORY_LIMIT, "220MB")
                .run();

        assertThat(project.rows("out", "id")).containsExactly("e0");
        assertThat(project.rows("out_quarantine", "reason")).containsExactly("too_large");
    }

    @Test
    void noEventIsBlamedForATinyLimit() {
        String sql = "sql: 'SELECT id, len(json_keys(to_json({x: repeat(k, v)}))) AS n FROM input'";
        Project project = project("raw", sql, events(2, 1, 20_000_000)).setting(Database.MEMORY_LIMIT, "30MB");

        assertThatThrownBy(project::run).hasMessageContainingAll("out: Out of memory", "Raise SILT_MEMORY_LIMIT");
        assertThat(project.rows("out_quarantine", "reason")).isEmpty();
        assertThat(project.setting(Database.MEMORY_LIMIT, "512MB").run().rows("out", "id"))
                .containsExactly("e0", "e1");
    }

    @Test
    void noEventIsBlamedForWhatFailsOnEveryEvent() {
        Project project = project("raw", "transform: '" + Starved.class.getName() + "'", events(3, 0, 1));

        assertThatThrownBy(project::run).hasMessageContainingAll("out: Out of memory", "Give Java more");
        assertThat(project.rows("out_quarantine", "reason")).isEmpty();
    }
}
