package io.silt.internal.operator.errors;

import static io.silt.testing.Project.event;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.Row;
import io.silt.Transform;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.testing.Project;
import io.silt.testkit.FixtureHub;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A value that makes an expression fail costs its own row, and no other. */
class FailingRowsTest {
    @TempDir
    Path folder;

    private Project table(String steps) {
        Project project = new Project(folder).table(steps);
        project.write("codes.csv", "code,name\n1,one\n3,three\n".getBytes(UTF_8));
        return project.file(event("a", "1", 0, 1), event("b", "n/a", 1, 2), event("c", "3", 2, 3));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            SELECT id, k::INTEGER AS n, k::INTEGER + 1 AS next FROM input           # sql: CAST(k AS INTEGER) fails: Conversion Error: Could not convert string 'n/a'
            SELECT * REPLACE (k::INTEGER AS k) FROM input                           # sql: CAST(k AS INTEGER) fails
            SELECT id, k || '0' AS ten, ten::INTEGER AS n FROM input                # sql: CAST(ten AS INTEGER) fails
            FROM input WHERE k::INTEGER > 0                                         # sql: (CAST(k AS INTEGER) > 0) fails
            WITH typed AS (SELECT id, k::INTEGER AS n FROM input) FROM typed        # sql: CAST(k AS INTEGER) fails
            SELECT id, name FROM input JOIN 'codes.csv' ON code = k::INTEGER        # sql: (code = CAST(k AS INTEGER)) fails
            SELECT id, name FROM input JOIN 'codes.csv' ON code = k                 # Could not convert string 'n/a'
            SELECT id, unnest([k::INTEGER]) AS n, uuid() AS u FROM input            # CAST(k AS INTEGER))) fails
            SELECT id, n FROM input, unnest([k::INTEGER]) numbers(n)                # CAST(k AS INTEGER)) fails
            SELECT id, (SELECT name FROM 'codes.csv' WHERE code = k::INTEGER) AS n FROM input # Could not convert string 'n/a'
            SELECT id, if(k = 'n/a', error('no reading'), k) AS k FROM input        # fails: Invalid Input Error: no reading
            SELECT id, timezone(if(k = 'n/a', k, 'UTC'), t) AS at FROM input        # t) fails: Not implemented Error: Unknown TimeZone 'n/a'
            SELECT id, if(v = 2, 1::HUGEINT << 70, v) AS n FROM input               # sql: storing n as long fails
            """)
    void inSql(String query, String detail) {
        Project project = table("sql: \"" + query + "\"").run();
        assertThat(project.rows("out", "id")).containsExactly("a", "c");
        assertThat(project.rows("out_quarantine", "reason, decode(body)->>'id'"))
                .containsExactly("error b");
        assertThat(project.rows("out_quarantine", "detail"))
                .singleElement()
                .asString()
                .contains(detail);
        assertThat(project.progress.get(0).rows().filtered()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            expect: {big: v > 0, small: 'k::INTEGER < 9'}                                   # id   # a,c # expect.small: k::INTEGER < 9 fails
            merge: {keys: id, deleteWhen: 'k::INTEGER = 3'}                                 # id   # a   # merge.deleteWhen: k::INTEGER = 3 fails
            `aggregate: {n: 'sum(k::INTEGER) + count(*)'}, outputMode: complete`            # n    # 6   # aggregate.n: CAST(k AS INTEGER) fails
            `aggregate: {n: 'median(k::INTEGER) + count(*)'}, outputMode: complete`         # n    # 4.0 # aggregate.n: CAST(k AS INTEGER) fails
            `aggregate: {n: count(*)}, having: 'min(k::INTEGER) > 0', outputMode: complete` # n    # 2   # having: CAST(k AS INTEGER) fails
            `dedup: id, aggregate: {n: 'count(*) FILTER (k::INTEGER > 0)'}, outputMode: complete` # n # 2 # aggregate.n: (CAST(k AS INTEGER) > 0) fails
            transform: io.silt.internal.operator.errors.FailingRowsTest$Parsing                    # n    # 1,3 # Parsing fails: java.lang.NumberFormatException: For input string: "n/a"
            transform: io.silt.internal.operator.errors.FailingRowsTest$Copying                    # n    # 1,3 # transform: storing its result
            transform: io.silt.internal.operator.errors.FailingRowsTest$Halving                    # n    # 1,3 # declares 'n:integer' but returned the fraction 0.5
            """)
    void inTheOtherSteps(String steps, String column, String rows, String detail) {
        Project project = table("")
                .tables("out: {from: {files: {path: inbox}}, " + Project.PARSE + ", " + steps + "}")
                .run();
        assertThat(project.rows("out", column)).containsExactly(rows.split(","));
        assertThat(project.rows("out_quarantine", "reason, decode(body)->>'id'"))
                .containsExactly("error b");
        assertThat(project.rows("out_quarantine", "detail"))
                .singleElement()
                .asString()
                .contains(detail);
    }

    @Test
    void aRowThatAFilterSparesIsNotBlamed() {
        Project project = table("sql: FROM (SELECT id, v, k::INTEGER AS n FROM input) WHERE v <> 2")
                .file(event("d", "n/a", 0, 2), event("e", "n/a", 0, 5), event("f", "6", 0, 6))
                .run();
        assertThat(project.rows("out", "id")).containsExactly("a", "c", "f");
        assertThat(project.rows("out_quarantine", "decode(body)->>'id'")).containsExactly("e");
        assertThat(project.progress)
                .extracting(batch -> batch.rows().filtered())
                .containsExactly(1L, 1L);
    }

    @Test
    void aRowThatNeverReachesTheExpressionIsNotBlamedAmongMany() {
        Project project = table(
                        "sql: SELECT id, coalesce((SELECT max(code) FROM 'codes.csv' WHERE code = v), k::INTEGER) AS n FROM input")
                .file(IntStream.range(0, 14)
                        .mapToObj(n -> event("r" + n, "n/a", 0, n < 12 ? 2 : 3))
                        .toArray(String[]::new))
                .run();
        assertThat(project.rows("out", "id")).containsExactly("a", "c", "r12", "r13");
    }

    @ParameterizedTest
    @CsvSource({"sum, 4", "median, 2.0"})
    void anAggregatesFilterGuardsItsArgument(String function, String result) {
        Project project = table("aggregate: {own: '" + function
                        + "(k::INTEGER) FILTER (v <> 2)', n: count(*)}\noutputMode: complete")
                .run();
        assertThat(project.rows("out", "own, n")).containsExactly(result + " 3");
    }

    @Test
    void ofManyRowsEachNamesItsExpressionAndNoneQuotesAnother() {
        Project project = new Project(folder)
                .table("sql: SELECT id, k::INTEGER AS n, ln(v) AS size FROM input")
                .file(IntStream.range(0, 90)
                        .mapToObj(n -> event("" + n, n % 3 == 0 ? "x" + n : "1", 0, n % 3 == 1 ? 0 : 1))
                        .toArray(String[]::new))
                .run();
        assertThat(project.rows("out", "id")).hasSize(30);
        assertThat(project.sql("""
                        SELECT split_part(detail, ' fails', 1), count(*),
                               bool_and(regexp_extract(detail, 'x\\d+') IN ('', decode(body)->>'k'))
                        FROM out_quarantine GROUP BY 1 ORDER BY 1""")).containsExactly("sql: CAST(k AS INTEGER) 30 true", "sql: ln(v) 30 true");
    }

    @Test
    void oneOfARecordsRowsFailsAlone() {
        Project project = table(
                        "sql: SELECT id, unnest([v, v - 2]) AS n FROM input WHERE v > 1\nexpect: {small: ln(n) < 9}")
                .run();
        assertThat(project.rows("out", "id, n")).containsExactly("b 2", "c 1", "c 3");
        assertThat(project.rows("out_quarantine", "reason, source->>'replayable'"))
                .containsExactly("error false");
    }

    @Test
    void theRowIsReplayedOnceTheQueryIsMended() {
        Project project = table("sql: SELECT id, k::INTEGER AS n FROM input").run();
        try (PipelineRuntime pipeline = project.table("sql: SELECT id, TRY_CAST(k AS INTEGER) AS n FROM input")
                .open()) {
            pipeline.admin().replay("out", List.of(Quarantine.Reason.ERROR), () -> false);
        }
        assertThat(project.rows("out", "id, n")).containsExactly("a 1", "b null", "c 3");
        assertThat(project.rows("out_quarantine", "reason")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            SELECT id, name FROM input JOIN 'bad.csv' ON code = v
            SELECT id, name FROM input LEFT JOIN 'bad.csv' ON code::INTEGER = v
            SELECT id, n FROM input LEFT JOIN (SELECT code::INTEGER AS n FROM 'bad.csv') ON n = v
            SELECT id FROM input WHERE v IN (SELECT code::INTEGER FROM 'bad.csv')
            """)
    void aLookupsBadValueIsNoFaultOfTheRows(String query) {
        Project project = table("sql: \"" + query + "\"");
        project.write("bad.csv", "code,name\n1,one\nunknown,other\n".getBytes(UTF_8));
        assertThatThrownBy(project::run).hasMessageContainingAll("sql fails whatever its rows", "'unknown'");
        assertThat(project.rows("out_quarantine", "reason")).isEmpty();
    }

    @Test
    void onErrorFailStopsTheTableUntilItIsTakenOut() {
        String steps = "sql: SELECT id, k::INTEGER AS n FROM input";
        Project project = table(steps + "\nonError: fail");
        assertThatThrownBy(project::run)
                .hasMessageContainingAll("CAST(k AS INTEGER) fails", "'n/a'", "set onError to quarantine");
        assertThat(project.rows("out", "id")).isEmpty();
        assertThat(project.table(steps).run().rows("out", "id")).containsExactly("a", "c");
    }

    @ParameterizedTest
    @CsvSource({"Unloaded, no model", "Offline, refused", "Expiring, expired"})
    void aTransformThatIsOutOfOrderStopsTheTable(String transform, String cause) {
        Project project =
                table("transform: " + getClass().getName() + "$" + transform).file(event("d", "4", 3, 4));
        assertThatThrownBy(project::run).hasMessageContainingAll(cause, "runs again once it is mended");
        assertThat(project.rows("out_quarantine", "reason")).isEmpty();
    }

    @Test
    void aPartitionValueThatOtherReadersCannotParseIsQuarantined() {
        Project project = table("""
                sql: SELECT id, ['2026-03-01', '12000-01-01', '0001-01-01 (BC)'][v]::DATE AS day FROM input
                partitionBy: day""").run();
        assertThat(project.rows("out", "id")).containsExactly("a");
        assertThat(project.rows("out_quarantine", "reason, detail[:31]"))
                .containsExactly("error partitionBy: day is 0001-01-01 ", "error partitionBy: day is 12000-01-01");
    }

    @Test
    void aRowThatIsTooLargeToPublishStopsNoOther() {
        try (FixtureHub hub = new FixtureHub("alerts", 1)) {
            Project project =
                    table("""
                            sql: SELECT id, repeat('x', if(v = 2, 1100000, 1)) AS text FROM input
                            publish: {eventHubs: {name: alerts}}""").setting("EventHub", hub.connectionString()).run();
            assertThat(project.rows("out", "id")).containsExactly("a", "b", "c");
            assertThat(hub.size(0)).isEqualTo(2);
        }
    }

    public static class Copying implements Transform {
        @Override
        public String columns() {
            return "n integer";
        }

        @Override
        public List<Row> apply(List<Row> rows) {
            return rows.stream()
                    .map(row -> row.with("n", convert(row.get("k", String.class))))
                    .toList();
        }

        Object convert(String text) {
            return text;
        }
    }

    public static final class Parsing extends Copying {
        @Override
        Object convert(String text) {
            return Integer.parseInt(text);
        }
    }

    public static final class Halving extends Copying {
        @Override
        Object convert(String text) {
            return text.equals("n/a") ? (Object) 0.5 : text;
        }
    }

    public static final class Unloaded extends Copying {
        @Override
        public List<Row> apply(List<Row> rows) {
            throw new IllegalStateException("no model");
        }
    }

    public static final class Offline extends Copying {
        @Override
        Object convert(String text) {
            throw new UncheckedIOException(new ConnectException("refused"));
        }
    }

    public static final class Expiring extends Copying {
        private int calls;

        @Override
        Object convert(String text) {
            if (++calls > 3) {
                throw new IllegalStateException("expired");
            }
            return 0;
        }
    }
}
