package io.silt.internal.runtime;

import io.silt.SiltException;
import io.silt.internal.execution.Environment;
import io.silt.internal.execution.IngestRunner;
import io.silt.internal.ingest.Delivery;
import io.silt.internal.pipeline.Freshness;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.plan.StorageLayout;
import io.silt.internal.scheduler.DeliveryRounds;
import io.silt.internal.scheduler.Scheduler;
import io.silt.internal.util.Micros;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline that a host calls on each delivery and on a timer, as in a function app. The tables are planned, and DuckDB
 * is opened, only by the first call that needs them. Thread-safe.
 */
public final class HostedPipeline implements AutoCloseable {
    private static final Duration TIMER_INTERVAL = Duration.ofMinutes(1);

    private final CurrentRuntime current;
    private final Watchdog watchdog;
    private final Freshness freshness;
    private final Clock clock;
    private final Map<String, DeliveryRounds> rounds = new ConcurrentHashMap<>();
    private final Passes passes;

    /**
     * Reads the pipeline.
     *
     * @param digest changes whenever the pipeline does
     * @param triggerHub the event hub whose events the host delivers
     */
    public HostedPipeline(
            Supplier<PipelineSpec> file, UUID digest, @Nullable String triggerHub, Environment environment) {
        PipelineSpec spec = file.get();
        this.freshness = Freshness.of(environment.settings());
        this.clock = environment.clock();
        this.current = new CurrentRuntime(() -> new PipelineRuntime(file.get(), environment));
        this.watchdog = new Watchdog(
                spec,
                digest,
                triggered(spec, triggerHub),
                new Heartbeats(spec, new StorageLayout(spec, environment.storage())),
                freshness,
                environment);
        this.passes = new Passes(watchdog);
    }

    private static SourceSpec.@Nullable FromEventHubs triggered(PipelineSpec spec, @Nullable String hub) {
        try {
            return hub == null
                    ? null
                    : SourceSpec.FromEventHubs.ofTrigger(
                            hub,
                            spec.tables().stream()
                                    .flatMap(table -> table.from().parts().stream())
                                    .toList());
        } catch (SiltException takesNoDelivery) {
            return null;
        }
    }

    public <T> T using(Function<PipelineRuntime, T> work) {
        try (Shared.Use<PipelineRuntime> runtime = current.use()) {
            return work.apply(runtime.get());
        }
    }

    /** Commits a delivery, and runs the tables that follow if their time has come. */
    public void deliver(String hub, Delivery delivery, BooleanSupplier stop) {
        try (Shared.Use<PipelineRuntime> use = current.use()) {
            PipelineRuntime runtime = use.get();
            PipelineExecutor executor = runtime.executor();
            DeliveryRounds.Work work = new DeliveryRounds.Work() {
                @Override
                public void prepare(List<Delivery> waiting) {
                    executor.prepare(hub, waiting);
                }

                @Override
                public boolean land(List<Delivery> deliveries) {
                    return executor.ingest(hub, deliveries);
                }

                @Override
                public void pass(List<Delivery> deliveries, Duration pause) {
                    passes.afterLanding(runtime, Delivery.oldest(deliveries).orElseThrow(), pause, stop);
                }
            };
            rounds.computeIfAbsent(hub, absent -> new DeliveryRounds())
                    .deliver(delivery, !executor.continues(hub, delivery), work);
        }
    }

    /** Whether {@link #runDue} may have something to do. */
    public boolean isDue() {
        return watchdog.isDue();
    }

    /** Runs the tables whose trigger is due, and then maintenance. Returns whether any table did something. */
    public boolean runDue(BooleanSupplier stop) {
        return using(runtime -> {
            Instant start = clock.instant();
            Coverage coverage = new Coverage(runtime.runners(), watchdog.triggered());
            coverage.delivered().forEach(runner -> runner.leaveToTrigger(freshness.patience()));
            Scheduler.Outcome outcome = runtime.executor().runDueAndMaintain(stop);
            if (outcome.caughtUp()) {
                Duration rest =
                        coverage.pollsSources() ? freshness.target().minus(TIMER_INTERVAL) : Watchdog.FULL_RUN_EVERY;
                // A pull of the trigger's hub means that the trigger may be down, so the next tick looks again.
                boolean quiet = coverage.delivered().stream().noneMatch(IngestRunner::hasJustPulled)
                        && coverage.delivered().stream().allMatch(IngestRunner::isDrained);
                watchdog.heartbeats()
                        .write(new Heartbeats.Tick(
                                watchdog.digest(),
                                Micros.of(start),
                                Micros.of(start.plus(rest)),
                                Micros.of(start),
                                quiet && !coverage.waitsForClock()
                                        ? coverage.offsets().orElse(null)
                                        : null));
            }
            return outcome.progressed();
        });
    }

    /** Refuses new calls. Those in progress go on. */
    @Override
    public void close() {
        current.close();
    }
}
