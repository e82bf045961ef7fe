package io.silt.internal.query;

import java.util.List;

/**
 * Queries that take rows of {@code id}, {@code k}, {@code t} and {@code v} from {@code $in} and give such rows again, so that
 * any can follow any other. Ids stay unique, and {@code $other} is a second stream.
 *
 * @param plain the same for DuckDB, where {@code streaming} uses Silt's additions
 * @param keepsArrival whether rows of one time still arrive in the order of their ids
 * @param isBounded whether its state stays small however long the stream
 */
record QueryForms(String streaming, String plain, boolean keepsArrival, boolean isBounded) {
    private static final String BY_KEY = "PARTITION BY k ORDER BY t";
    private static final String ID = "(hash(%s) >> 1)::BIGINT AS id";
    private static final String PAIR = "SELECT " + ID.formatted("a.id, b.id")
            + ", coalesce(a.k, b.k) AS k, %s AS t, coalesce(a.v, 7) - coalesce(b.v, 9) AS v FROM $in a ";
    private static final String NEAR = "b.t BETWEEN a.t - INTERVAL 1 MINUTE AND a.t + INTERVAL 3 MINUTES";

    static final List<QueryForms> ALL = List.of(
            ordered("lag(v) OVER (%s$tie)"),
            ordered("lag(v, 3, -1) OVER (%s$tie)"),
            ordered("lag(v IGNORE NULLS) OVER (%s$tie)"),
            ordered("last_value(nullif(v, 2) IGNORE NULLS) OVER (%s$tie ROWS UNBOUNDED PRECEDING)"),
            ordered("last_value(v ORDER BY t$tie IGNORE NULLS) OVER (%s)"),
            ordered("first_value(v) OVER (%s$tie) + nth_value(v, 2) OVER (%s$tie ROWS UNBOUNDED PRECEDING)"),
            ordered("row_number() OVER (%s$tie)"),
            ordered("rank() OVER (%s) * 100 + dense_rank() OVER (%s)"),
            ordered("sum(v) OVER (%s)"),
            ordered("count(*) FILTER (v > 2) OVER (%s$tie ROWS UNBOUNDED PRECEDING)"),
            ordered("max(v) OVER (%s) * 10 + min(v) OVER (ORDER BY t)"),
            ordered("count(DISTINCT v) OVER (%s)"),
            ordered("round(1000 * avg(v) OVER (%s) + 1000 * stddev(v) OVER (%s) + 0.0123)"),
            ordered("sum(v) OVER (%s$tie ROWS 2 PRECEDING)"),
            ordered("sum(v) OVER (%s$tie ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING)"),
            ordered("sum(v) OVER (%s RANGE INTERVAL 3 MINUTES PRECEDING)"),
            ordered("sum(v) OVER (PARTITION BY k ORDER BY epoch(t) RANGE BETWEEN 240 PRECEDING AND 60 PRECEDING)"),
            ordered("count(*) OVER (%s RANGE BETWEEN CURRENT ROW AND INTERVAL 2 MINUTES FOLLOWING)"),
            ordered(
                    "sum(v) OVER (%s RANGE BETWEEN INTERVAL 2 MINUTES PRECEDING AND INTERVAL 4 MINUTES FOLLOWING EXCLUDE CURRENT ROW)"),
            ordered(
                    "sum(v) OVER (%s RANGE BETWEEN UNBOUNDED PRECEDING AND INTERVAL 1 MINUTE FOLLOWING) - lag(v) OVER (ORDER BY t$tie)"),
            ordered("epoch(t - lag(t) OVER (%s$tie))"),
            ordered("row_number() OVER (PARTITION BY k, time_bucket(INTERVAL 5 MINUTES, t) ORDER BY t$tie)"),
            ordered("lead(v) OVER (PARTITION BY time_bucket(INTERVAL 4 MINUTES, t) ORDER BY t$tie)"),
            ordered("v * 100 // sum(v) OVER (PARTITION BY k, date_trunc('hour', t))"),
            ordered("rank() OVER (PARTITION BY t ORDER BY v DESC NULLS FIRST)"),
            new QueryForms(
                    "SELECT id, k, t, (2 * median(v) OVER (" + BY_KEY + "))::BIGINT AS v FROM $in", null, true, false),
            form(
                    "SELECT * FROM $in QUALIFY row_number() OVER (PARTITION BY time_bucket(INTERVAL 6 MINUTES, t) ORDER BY v DESC, id) <= 3"),
            form("SELECT id, k, t, v FROM (SELECT *, t - lag(t) OVER (" + BY_KEY
                    + "$tie) AS gap FROM $in) WHERE gap > INTERVAL 30 SECONDS OR gap IS NULL"),
            form(
                    "SELECT " + ID.formatted("k, bucket") + ", k, bucket AS t, v FROM "
                            + "(SELECT k, time_bucket(INTERVAL 3 MINUTES, t) AS bucket, sum(v) // 2 AS v FROM $in GROUP BY ALL)"),
            form(
                    "SELECT " + ID.formatted("date_trunc('minute', t)")
                            + ", min(k) AS k, date_trunc('minute', t) AS t, count(DISTINCT v) AS v FROM $in GROUP BY 3 HAVING v > 0"),
            form(
                    "SELECT min(id) AS id, k, max(t) AS t, count(*) AS v FROM $in WHERE v IS DISTINCT FROM 3 GROUP BY k, time_bucket(INTERVAL 4 MINUTES, t, INTERVAL 1 MINUTE)"),
            form("SELECT max(id) AS id, max(k) AS k, t, sum(v) AS v FROM $in GROUP BY t"),
            form(
                    "SELECT min(id) AS id, k, date_trunc('month', t) AS t, sum(v) AS v FROM $in GROUP BY k, date_trunc('month', t)"),
            form("SELECT min(id) AS id, k, min(t) AS t, sum(v) AS v FROM $in GROUP BY k, t::DATE"),
            form(
                    "SELECT min(id) AS id, k, time_bucket(INTERVAL 5 MINUTES, t) AS t, max(v) AS v FROM $in GROUP BY k, 3 "
                            + "QUALIFY rank() OVER (PARTITION BY time_bucket(INTERVAL 5 MINUTES, t) ORDER BY count(*) DESC) = 1"),
            windows("tumble(t, INTERVAL 4 MINUTES)", 4, 4, 0, "window_start"),
            windows("tumble(t, INTERVAL 5 MINUTES, INTERVAL 2 MINUTES)", 5, 5, 2, "window_end"),
            windows("hop(t, INTERVAL 6 MINUTES, INTERVAL 2 MINUTES)", 6, 2, 0, "window_end"),
            windows("hop(t, INTERVAL 5 MINUTES, INTERVAL 3 MINUTES, INTERVAL 1 MINUTE)", 5, 3, 1, "window_start"),
            new QueryForms(
                    "SELECT min(id) AS id, k, window_end AS t, count(*) AS v FROM $in GROUP BY k, session(t, INTERVAL 2 MINUTES)",
                    "SELECT min(id) AS id, k, max(t) + INTERVAL 2 MINUTES AS t, count(*) AS v FROM (SELECT *, count(*) FILTER (opens) OVER ("
                            + BY_KEY + ") AS number " + "FROM (SELECT *, t - lag(t) OVER (" + BY_KEY
                            + ") > INTERVAL 2 MINUTES AS opens FROM $in)) GROUP BY k, number",
                    false,
                    true),
            form(PAIR.formatted("a.t") + "JOIN $other b ON a.k = b.k AND " + NEAR),
            form(PAIR.formatted("b.t")
                    + ", $other b WHERE a.k = b.k AND b.t > a.t AND b.t - a.t <= INTERVAL 2 MINUTES AND a.v <> b.v"),
            form(
                    PAIR.formatted("a.t")
                            + "LEFT JOIN $other b ON a.k = b.k AND b.t < a.t - INTERVAL 1 MINUTE AND b.t >= a.t - INTERVAL 4 MINUTES AND a.v > 1"),
            form(PAIR.formatted("b.t")
                    + "RIGHT JOIN $other b ON a.v = b.v + 1 AND abs(date_diff('minute', a.t, b.t)) <= 2"),
            form(PAIR.formatted("coalesce(a.t, b.t)") + "FULL JOIN $other b ON a.k = b.k AND a.v <= b.v AND " + NEAR),
            form(PAIR.formatted("t") + "FULL JOIN $other b USING (k, t)"),
            form(
                    PAIR.formatted("a.t")
                            + "JOIN $other b ON a.k IS NOT DISTINCT FROM b.k AND time_bucket(INTERVAL 2 MINUTES, a.t) = time_bucket(INTERVAL 2 MINUTES, b.t)"),
            form(PAIR.formatted("a.t")
                    + "LEFT JOIN $in b ON a.k = b.k AND a.id < b.id AND b.t BETWEEN a.t AND a.t + INTERVAL 1 MINUTE"),
            form("SELECT a.* FROM $in a SEMI JOIN $other b ON a.k = b.k AND " + NEAR),
            form("SELECT * FROM $in a ANTI JOIN $other b ON a.k = b.k AND a.v = b.v AND " + NEAR),
            form(
                    "SELECT * FROM $in a WHERE v > 0 AND NOT EXISTS (SELECT 1 FROM $other b WHERE k = a.k AND t > a.t AND t <= a.t + INTERVAL 1 MINUTE)"),
            form("SELECT * FROM $in a WHERE v IN (SELECT v FROM $other b WHERE " + NEAR + ")"),
            asof("ASOF JOIN", "a.k = b.k AND a.t >= b.t"),
            asof("ASOF LEFT JOIN", "b.t < a.t AND b.k = a.k"),
            form("SELECT " + ID.formatted("id, 1") + ", k, t, v FROM $in UNION ALL SELECT " + ID.formatted("id, 2")
                    + ", NULL, t - INTERVAL 2 MINUTES, v FROM $other"),
            form("SELECT " + ID.formatted("k, t") + ", k, t, 1 AS v FROM (SELECT DISTINCT k, t FROM $in)"),
            form("SELECT " + ID.formatted("id, n")
                    + ", label AS k, t + INTERVAL 1 MINUTE AS t, v * n AS v FROM $in CROSS JOIN unnest([1, 2]) AS each(n) "
                    + "LEFT JOIN (VALUES ('k0', 'k1')) names(k, label) USING (k)"));

    QueryForms {
        plain = plain == null ? streaming : plain;
    }

    private static QueryForms form(String sql) {
        return new QueryForms(sql, sql, false, true);
    }

    private static QueryForms ordered(String value) {
        return new QueryForms(
                "SELECT id, k, t, (" + value.replace("%s", BY_KEY) + ")::BIGINT AS v FROM $in", null, true, true);
    }

    private static QueryForms windows(String call, int size, int slide, int offset, String time) {
        String select = "SELECT " + ID.formatted("k, window_start") + ", k, " + time + " AS t, sum(v) AS v FROM $in";
        String starts =
                "SELECT make_timestamptz((range * %s + %s) * 60000000) AS window_start, window_start + INTERVAL %s MINUTES AS window_end FROM range(-30000, 2000)"
                        .formatted(slide, offset, size);
        return new QueryForms(
                select + " GROUP BY k, " + call,
                select + " JOIN (" + starts
                        + ") ON t >= window_start AND t < window_end GROUP BY k, window_start, window_end",
                false,
                true);
    }

    /** DuckDB takes any of several matches with one time, so there is only one. */
    private static QueryForms asof(String join, String condition) {
        return form(PAIR.formatted("a.t") + join
                + " (SELECT k, t, min(id) AS id, max(v) AS v FROM $other GROUP BY k, t) b ON " + condition);
    }

    /** Some forms, each reading the one before it. Rows that tie go by their arrival, which DuckDB must be told. */
    static String chain(List<QueryForms> forms, boolean forDuckDb) {
        StringBuilder sql = new StringBuilder("WITH step0(id, k, t, v) AS (FROM input)");
        boolean byArrival = !forDuckDb;
        for (int step = 0; step < forms.size(); step++) {
            QueryForms form = forms.get(step);
            sql.append(", step%s AS (\n%s)"
                    .formatted(
                            step + 1,
                            (forDuckDb ? form.plain : form.streaming)
                                    .replace("$in", "step" + step)
                                    .replace("$other", "(SELECT rid AS id, rk AS k, rt AS t, rv AS v FROM other)")
                                    .replace("$tie", byArrival ? "" : ", id")));
            byArrival &= form.keepsArrival;
        }
        return sql + " FROM step" + forms.size();
    }

    @Override
    public String toString() {
        return streaming;
    }
}
