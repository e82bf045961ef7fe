package io.silt.bench.cliffs;

import static io.silt.internal.sql.Sql.literal;

import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import java.nio.file.Path;

/** A million readings of 100 devices that report every ten seconds, each with the mean of its device's last hour. */
final class TrailingHour implements Cliff {
    private static final String QUERY =
            "SELECT device, time, avg(temperature) OVER (PARTITION BY device ORDER BY time RANGE INTERVAL 1 HOUR PRECEDING) AS usual FROM input";

    @Override
    public Pair prepare(Lake lake) {
        Path readings = lake.input(
                "readings",
                "SELECT 'device-' || range % 100 AS device, to_timestamp(1700000000 + range // 10) AS time, hash(range) % 4000 / 100 AS temperature FROM range(1000000)");
        return new Pair(
                "A trailing hour",
                lake.table("from: readings\nwatermark: {column: time, delay: 1 minute}\nquery: " + QUERY),
                "DuckDB's batch query",
                () -> {
                    try (Database database = new Database(null);
                            Session session = database.newSession()) {
                        return new Result(
                                session.execute("COPY (WITH input AS (FROM %s) %s) TO %s (FORMAT parquet)"
                                        .formatted(
                                                Sql.file(readings),
                                                QUERY,
                                                literal(readings.getParent() + "-result.parquet"))),
                                0);
                    }
                });
    }
}
