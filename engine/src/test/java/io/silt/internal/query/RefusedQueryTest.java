package io.silt.internal.query;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.silt.InvalidPipelineException;
import io.silt.testing.Project;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A query that no watermark can settle is refused before anything runs, at its line and with a form that works. */
class RefusedQueryTest {
    private static final int FIRST_LINE = 9;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            2 | SELECT id,/lead(v) OVER (ORDER BY t) AS next FROM input | first_value(x) OVER
            2 | SELECT id,/sum(v) OVER (PARTITION BY k) AS total FROM input | PARTITION BY time_bucket
            1 | SELECT sum(v) OVER (ORDER BY t ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS n FROM input | INTERVAL 1 HOUR FOLLOWING
            2 | FROM input/QUALIFY row_number() OVER (PARTITION BY k ORDER BY t DESC) = 1 | use 'merge'
            1 | SELECT lag(v) OVER (ORDER BY v) AS n FROM input | not ordered by a column that has a watermark
            1 | SELECT sum(v) OVER (ORDER BY t RANGE INTERVAL 1 MONTH PRECEDING) AS n FROM input | INTERVAL 30 DAYS PRECEDING
            2 | FROM input/ORDER BY v | QUALIFY row_number()
            1 | FROM input LIMIT 3 | ORDER BY and LIMIT
            2 | SELECT a.id FROM input a/JOIN input b ON a.k = b.k | BETWEEN a.eventTime AND
            1 | SELECT a.id FROM input a JOIN input b ON b.t >= a.t | in both directions
            1 | SELECT a.id FROM input a JOIN input b ON b.t BETWEEN a.t + INTERVAL 1 HOUR AND a.t | the earlier time comes first
            1 | SELECT a.id FROM input a ASOF JOIN input b ON a.v >= b.v | one comparison of the two event times
            1 | SELECT a.id FROM input a ASOF LEFT JOIN input b ON a.t < b.t | Set forgetAfter
            2 | SELECT k, count(*) AS n FROM input/GROUP BY k | outputMode update or complete
            1 | SELECT b.t, count(*) AS n FROM input a LEFT JOIN input b ON a.t = b.t GROUP BY b.t | Take coalesce
            1 | SELECT count(*) AS n FROM input GROUP BY ROLLUP (k, t) | UNION ALL
            1 | SELECT tumble(t, INTERVAL 5 MINUTES) AS w FROM input GROUP BY w | belongs in GROUP BY
            1 | SELECT count(*) AS n FROM input GROUP BY hop(t, INTERVAL 5 MINUTES) | hop(time, size, slide[, offset])
            2 | FROM input/WHERE v > (SELECT avg(v) FROM input) | this subquery reads a stream
            1 | FROM input WHERE v NOT IN (SELECT v FROM input) | [NOT] EXISTS
            1 | SELECT k FROM input EXCEPT SELECT id FROM input | ANTI JOIN
            1 | SELECT k FROM input UNION ALL SELECT 'x' | reads no stream
            1 | FROM input USING SAMPLE 3 | a sample would depend
            1 | SELECT DISTINCT k COLLATE NOCASE AS k FROM input | Compare lower
            1 | SELECT (SELECT max(v) FROM input) AS most | Read it in FROM
            1 | SELECT DISTINCT ON (k) k, v FROM input | QUALIFY row_number()
            1 | SELECT * FROM range(3) r LEFT JOIN input ON v = range | keeps the lookup's rows
            2 | SELECT *,/t FROM input TIMESTAMP BY t | TIMESTAMP BY is Stream Analytics SQL
            2 | SELECT count(*) AS n FROM input/GROUP BY TumblingWindow(minute, 5) | tumble(eventTime, INTERVAL 5 MINUTES)
            1 | SELECT lag(v) OVER (PARTITION BY k LIMIT DURATION(hour, 1)) AS n FROM input | LIMIT DURATION is Stream Analytics SQL
            1 | SELECT count(*) AS n FROM input GROUP BY window(t, '5 minutes') | window(…) is Databricks SQL
            1 | SELECT `k` FROM input | backticks is Databricks SQL
            """)
    void namesTheLineAndTheRemedy(int line, String sql, String remedy) {
        assertThatThrownBy(project(sql, "append")::run)
                .isInstanceOf(InvalidPipelineException.class)
                .hasMessageContaining(
                        "pipeline.yaml:" + (FIRST_LINE + line - 1) + ": table out, query: in its line " + line)
                .hasMessageContaining(remedy);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            append   | SELECT valeu FROM input | "valeu" not found
            append   | SELECT 1 AS one | must read FROM input
            append   | SELECT k, id AS K FROM input | two columns named 'K'
            append   | SELECT lag(v) OVER (ORDER BY t) FROM input | with AS in 'query'
            append   | SELECT t - lag(t) OVER (ORDER BY t) AS gap FROM input | 'gap' is of type INTERVAL
            update   | SELECT lag(v) OVER (ORDER BY t) AS n FROM input | needs an aggregation as the query's last step
            update   | SELECT count(*) AS n FROM input GROUP BY k | It lacks 'k'
            complete | SELECT window_end, count(*) AS n FROM input GROUP BY tumble(t, INTERVAL 1 HOUR) | It lacks 'window_start'
            """)
    void namesAMistakeOfTheWhole(String mode, String sql, String message) {
        assertThatThrownBy(project(sql, mode)::run)
                .isInstanceOf(InvalidPipelineException.class)
                .hasMessageContaining(message);
    }

    @Test
    void theKeySqlExplainsOtherDialectsToo() {
        assertThatThrownBy(new Project(folder).table("sql: SELECT `k` FROM input")::run)
                .hasMessageContaining("backticks is Databricks SQL");
    }

    private Project project(String sql, String mode) {
        return new Project(folder)
                .table("watermark: {column: t, delay: 2m}\noutputMode: " + mode + "\nquery: |\n"
                        + sql.replace('/', '\n').indent(2));
    }
}
