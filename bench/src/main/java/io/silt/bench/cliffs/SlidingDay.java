package io.silt.bench.cliffs;

/** 26 hours of devices that report every minute. The system property {@code cliffs.devices} says how many they are. */
final class SlidingDay implements Cliff {
    private static final String WINDOWS = """
            from: readings
            watermark: {column: time, delay: 1 minute}
            window: {size: %s, slide: 1 minute}
            groupBy: [device]
            aggregate: {readings: count(*), mean: avg(temperature), peak: max(temperature)}""";

    @Override
    public Pair prepare(Lake lake) {
        lake.input("readings", """
                SELECT 'device-' || range %% %1$s AS device, to_timestamp(1700000000 + 60 * range // %1$s) AS time, hash(range) %% 4000 / 100 AS temperature
                FROM range(26 * 60 * %1$s)""".formatted(Integer.getInteger("cliffs.devices", 1000)));
        return new Pair(
                "A day that slides by a minute",
                lake.table(WINDOWS.formatted("1 day")),
                "ten minutes",
                lake.table(WINDOWS.formatted("10 minutes")));
    }
}
