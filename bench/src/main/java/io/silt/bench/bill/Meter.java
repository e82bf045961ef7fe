package io.silt.bench.bill;

import io.silt.testkit.FunctionsWorker;
import java.util.function.Supplier;

/** Meters one instance as Azure does. Thread-safe. */
final class Meter {
    // Application Insights stores the app's name, the category and the invocation's ids with each line.
    private static final int BYTES_AROUND_A_LINE = 700;
    private static final double LEAST_BILLED_SECONDS = 1;

    /** {@code writes} include listings, and {@code reads} all else that is not free. */
    record Usage(double billedSeconds, long executions, long writes, long reads, long logBytes) {}

    private int running;
    private long activeSince;
    private double billedSeconds;
    private long executions;
    private long writes;
    private long reads;
    private long logBytes;

    /** Invocations that overlap count once. */
    FunctionsWorker.Outcome invoke(Supplier<FunctionsWorker.Outcome> invocation) {
        synchronized (this) {
            activeSince = running++ == 0 ? System.nanoTime() : activeSince;
        }
        FunctionsWorker.Outcome outcome = invocation.get();
        synchronized (this) {
            if (--running == 0) {
                billedSeconds +=
                        Math.max(LEAST_BILLED_SECONDS, Math.ceil((System.nanoTime() - activeSince) / 1e8) / 10);
            }
            executions++;
            logBytes += outcome.log().stream()
                    .mapToLong(line -> line.length() + BYTES_AROUND_A_LINE)
                    .sum();
        }
        return outcome;
    }

    /** Counts a request to the lake, by its first line. */
    synchronized void request(String line) {
        if (line.contains("comp=list") || (line.startsWith("PUT") && !line.contains("comp=lease"))) {
            writes++;
        } else if (!line.startsWith("DELETE")) {
            reads++;
        }
    }

    /** Returns the usage since the last call. An interval under way is divided between the two. */
    synchronized Usage take() {
        long now = System.nanoTime();
        Usage usage = new Usage(
                billedSeconds + (running > 0 ? (now - activeSince) / 1e9 : 0), executions, writes, reads, logBytes);
        activeSince = now;
        billedSeconds = 0;
        executions = 0;
        writes = 0;
        reads = 0;
        logBytes = 0;
        return usage;
    }
}
