package io.silt.internal.query.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.internal.sql.QueryException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Recognises SQL that was written for Stream Analytics or Databricks, and says how Silt puts it. */
public final class Dialects {
    private record Form(Pattern pattern, String advice) {
        Form(String regex, String name, String dialect, String remedy) {
            this(Pattern.compile("(?is)" + regex), "%s is %s SQL. %s".formatted(name, dialect, remedy));
        }
    }

    private static final String ANALYTICS = "Stream Analytics";
    private static final String DATABRICKS = "Databricks";
    private static final String BOUNDS = ", and select window_start and window_end";
    private static final String UNIT =
            "(year|month|week|day|hour|minute|second|millisecond|microsecond|dd|hh|mi|ss|ms|mcs)";
    private static final Pattern TEXT_OR_COMMENT = Pattern.compile("(?s)'[^']*'|\"[^\"]*\"|--[^\n]*|/\\*.*?\\*/");

    private static final List<Form> FORMS = List.of(
            new Form(
                    "\\bTIMESTAMP\\s+BY\\b",
                    "TIMESTAMP BY",
                    ANALYTICS,
                    "Leave it out, and give the table 'watermark: {column: eventTime, delay: 1 minute}'"),
            new Form(
                    "\\bLIMIT\\s+DURATION\\b",
                    "LIMIT DURATION",
                    ANALYTICS,
                    "Write lag(x) OVER (PARTITION BY key ORDER BY eventTime) with 'forgetAfter: 1 hour', or give an aggregate the frame RANGE INTERVAL 1 HOUR PRECEDING"),
            new Form(
                    "\\bTumbling(Window)?\\s*\\(",
                    "TumblingWindow",
                    ANALYTICS,
                    "Write GROUP BY tumble(eventTime, INTERVAL 5 MINUTES)" + BOUNDS),
            new Form(
                    "\\bHopping(Window)?\\s*\\(",
                    "HoppingWindow",
                    ANALYTICS,
                    "Write GROUP BY hop(eventTime, INTERVAL 10 MINUTES, INTERVAL 5 MINUTES)" + BOUNDS),
            new Form(
                    "\\bSessionWindow\\s*\\(",
                    "SessionWindow",
                    ANALYTICS,
                    "Write GROUP BY session(eventTime, INTERVAL 5 MINUTES, INTERVAL 1 HOUR)" + BOUNDS),
            new Form(
                    "\\bSliding(Window)?\\s*\\(",
                    "SlidingWindow",
                    ANALYTICS,
                    "Write count(*) OVER (PARTITION BY key ORDER BY eventTime RANGE INTERVAL 5 MINUTES PRECEDING)"),
            new Form(
                    "\\bSystem\\s*\\.\\s*Timestamp\\b",
                    "System.Timestamp",
                    ANALYTICS,
                    "Name the watermark's column, or window_end in a window"),
            new Form(
                    "\\bDATEDIFF\\s*\\(\\s*" + UNIT + "\\s*,",
                    "DATEDIFF with a bare unit",
                    ANALYTICS,
                    "In a join, write b.eventTime BETWEEN a.eventTime AND a.eventTime + INTERVAL 5 MINUTES. Elsewhere, write date_diff('minute', a, b)"),
            new Form(
                    "\\bISFIRST\\s*\\(",
                    "ISFIRST",
                    ANALYTICS,
                    "Write row_number() OVER (PARTITION BY key, time_bucket(INTERVAL 5 MINUTES, eventTime) ORDER BY eventTime) = 1"),
            new Form(
                    "\\b(CollectTop|TopOne)\\s*\\(",
                    "CollectTop or TopOne",
                    ANALYTICS,
                    "Write arg_max(x, score), or arg_max(x, score, 3) for a list"),
            new Form(
                    "\\b(CROSS|OUTER)\\s+APPLY\\b",
                    "APPLY",
                    ANALYTICS,
                    "Write FROM input, unnest(items) AS each(item)"),
            new Form(
                    "\\bINTO\\s+[\\w\\[]",
                    "INTO",
                    ANALYTICS,
                    "Leave it out: the query writes the table that it belongs to"),
            new Form(
                    "\\b(FROM|JOIN)\\s+\\[",
                    "A name in [brackets]",
                    ANALYTICS,
                    "Put names in \"double quotes\", and read FROM input"),
            new Form("`", "A name in backticks", DATABRICKS, "Put it in \"double quotes\""),
            new Form(
                    "\\bsession_window\\s*\\(",
                    "session_window(…)",
                    DATABRICKS,
                    "Write GROUP BY session(eventTime, INTERVAL 5 MINUTES)" + BOUNDS),
            new Form(
                    "\\bwindow\\s*\\(|\\bwindow\\s*\\.\\s*(start|end)\\b",
                    "window(…)",
                    DATABRICKS,
                    "Write GROUP BY tumble(eventTime, INTERVAL 5 MINUTES), or hop with a slide" + BOUNDS),
            new Form(
                    "\\b(FROM|JOIN)\\s+STREAM\\s*(\\(|\\w+\\.)",
                    "STREAM",
                    DATABRICKS,
                    "Read FROM input, which is the table's 'from', and name further streams under 'streams'"),
            new Form(
                    "\\bWATERMARK\\s+\\S+\\s+DELAY\\s+OF\\b",
                    "WATERMARK … DELAY OF",
                    DATABRICKS,
                    "Leave it out, and give the table 'watermark: {column: eventTime, delay: 1 minute}'"),
            new Form(
                    "\\bLATERAL\\s+VIEW\\b|\\bexplode\\s*\\(",
                    "explode",
                    DATABRICKS,
                    "Write FROM input, unnest(items) AS each(item)"));

    private Dialects() {}

    /** Runs a check of some SQL. Only if that fails is a foreign form looked for, since some can also be DuckDB's. */
    public static <T> T explaining(String sql, Supplier<T> check) {
        try {
            return check.get();
        } catch (QueryException | IllegalArgumentException failure) {
            throw firstForeignForm(sql).map(RuntimeException.class::cast).orElse(failure);
        }
    }

    private static Optional<Refusal> firstForeignForm(String sql) {
        String code = TEXT_OR_COMMENT
                .matcher(sql)
                .replaceAll(text -> "_".repeat(text.group().length()));
        return FORMS.stream()
                .flatMap(form -> form.pattern()
                        .matcher(code)
                        .results()
                        .limit(1)
                        .map(match -> Map.entry(match.start(), form.advice())))
                .min(Map.Entry.comparingByKey())
                .map(first -> new Refusal(sql.substring(0, first.getKey()).getBytes(UTF_8).length, first.getValue()));
    }
}
