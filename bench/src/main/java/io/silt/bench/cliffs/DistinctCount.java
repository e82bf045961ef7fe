package io.silt.bench.cliffs;

/** 15 million visits of 100,000 users to ten sites, with no window, so that nothing is ever forgotten. */
final class DistinctCount implements Cliff {
    private static final String COUNT = """
            from: visits
            groupBy: [site]
            aggregate: {users: %s}
            outputMode: update""";

    @Override
    public Pair prepare(Lake lake) {
        lake.input(
                "visits",
                "SELECT 'site-' || id % 10 AS site, 'user-' || id AS userId FROM (SELECT hash(range) % 100000 AS id FROM range(15000000))");
        return new Pair(
                "count(DISTINCT)",
                lake.table(COUNT.formatted("count(DISTINCT userId)")),
                "count",
                lake.table(COUNT.formatted("count(userId)")));
    }
}
