package io.silt.bench.bill;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Runs the staged app under some loads, and prints what a month of each would cost. */
public final class Bill {
    /** With {@code silent}, the events stop before anything is measured. */
    record Load(double eventsASecond, int partitions, Duration freshness, boolean silent) {}

    private static final Duration TEN_SECONDS = Duration.ofSeconds(10);

    private Bill() {}

    /** The system property {@code bill.loads} names some of the loads, and {@code bill.minutes} how long each is measured. */
    public static void run(Path folder) throws IOException {
        Map<String, Load> loads = new LinkedHashMap<>();
        loads.put("idle", new Load(10, 4, TEN_SECONDS, true));
        loads.put("1", new Load(1, 4, TEN_SECONDS, false));
        loads.put("10", new Load(10, 4, TEN_SECONDS, false));
        loads.put("10-on-16", new Load(10, 16, TEN_SECONDS, false));
        loads.put("10-in-a-minute", new Load(10, 4, Duration.ofMinutes(1), false));
        loads.put("1000", new Load(1000, 4, TEN_SECONDS, false));
        loads.put("10000", new Load(10_000, 4, TEN_SECONDS, false));
        Duration measured = Duration.ofMinutes(Integer.getInteger("bill.minutes", 3));
        for (String name : System.getProperty("bill.loads", String.join(",", loads.keySet()))
                .split(",", -1)) {
            try (Deployment deployment =
                    new Deployment(requireNonNull(loads.get(name), "Choose from " + loads.keySet()), folder)) {
                print(name, deployment.measure(measured));
            }
        }
    }

    private static void print(String name, Deployment.Month month) {
        Cost cold = month.ingest().plus(month.coldTicks());
        double fixed = month.hostStorage() + Cost.ALERT_RULE_A_MONTH;
        System.out.printf(
                Locale.ROOT,
                "| Bill: %s | nine in ten within %.1f s | ingest %.2f | tick %.2f | lake requests %.2f | logs %.2f | host storage and alerts %.2f | total %.2f | with a warm tick %.2f |%n",
                name,
                month.freshnessSeconds(),
                month.ingest().compute(),
                month.coldTicks().compute(),
                cold.lake(),
                cold.logs(),
                fixed,
                cold.total() + fixed,
                month.ingest().plus(month.warmTicks()).total() + fixed);
    }
}
