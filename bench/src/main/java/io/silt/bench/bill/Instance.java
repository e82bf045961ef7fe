package io.silt.bench.bill;

import io.silt.bench.SlowProxy;
import io.silt.internal.util.Threads;
import io.silt.testkit.Azurite;
import io.silt.testkit.FunctionsHost;
import io.silt.testkit.FunctionsWorker;
import io.silt.testkit.TriggerEvent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** An instance of the staged app, on one core, with a way of its own to the lake so that its requests can be told apart. */
final class Instance implements AutoCloseable {
    private static final Duration ROUND_TRIP = Duration.ofMillis(20);
    // The platform keeps JVMs ready, and bills nothing before an invocation begins.
    private static final Duration JVM_START = Duration.ofSeconds(1);

    private final Meter meter = new Meter();
    private final SlowProxy proxy;
    private final FunctionsHost host;

    /** {@code settings} lead straight to Azurite. {@code requests} gets the first line of each request. */
    Instance(int core, Map<String, String> settings, Path folder, Consumer<String> requests) {
        try {
            proxy = new SlowProxy(Azurite.shared(), ROUND_TRIP, requests.andThen(meter::request));
            Map<String, String> own = new HashMap<>(settings);
            own.replaceAll((name, value) ->
                    value.replace(Azurite.shared().endpoint(), proxy.account().endpoint()));
            host = new FunctionsHost(
                    List.of("taskset", "-c", String.valueOf(core)),
                    FunctionsHost.APP,
                    own,
                    Files.createTempDirectory(folder, "instance"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Threads.sleep(JVM_START);
    }

    Meter meter() {
        return meter;
    }

    void deliver(int partition, List<TriggerEvent> events) {
        Map<String, Object> bindings = TriggerEvent.bindings(String.valueOf(partition), events);
        requireSuccess(meter.invoke(() -> host.invoke("ingest", bindings).join()));
    }

    Meter.Usage tick() {
        requireSuccess(meter.invoke(host::tick));
        return meter.take();
    }

    private static void requireSuccess(FunctionsWorker.Outcome outcome) {
        if (outcome.failure() != null || outcome.log().stream().anyMatch(line -> line.contains("silt.failure"))) {
            throw new IllegalStateException("An invocation failed: " + outcome);
        }
    }

    @Override
    public void close() {
        try (proxy) {
            host.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
