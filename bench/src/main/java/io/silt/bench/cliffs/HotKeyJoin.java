package io.silt.bench.cliffs;

/** A million orders, each with its payment, that all have the same key or each have their own. */
final class HotKeyJoin implements Cliff {
    private static final String ROWS =
            "SELECT 'shop' AS shop, 'order-' || range AS id, to_timestamp(1700000000 + 10 * range + %s) AS time FROM range(1000000)";
    private static final String JOIN = """
            from: orders
            watermark: {column: time, delay: 1 minute}
            join: {table: payments, keys: [%s], watermark: {column: time, delay: 1 minute}, within: 4 seconds}""";

    @Override
    public Pair prepare(Lake lake) {
        lake.input("orders", ROWS.formatted(0));
        lake.input("payments", ROWS.formatted(3));
        return new Pair(
                "A join on one hot key",
                lake.table(JOIN.formatted("shop")),
                "on distinct keys",
                lake.table(JOIN.formatted("id")));
    }
}
