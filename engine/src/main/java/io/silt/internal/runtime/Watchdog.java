package io.silt.internal.runtime;

import static java.util.stream.Collectors.toMap;

import io.silt.SiltException;
import io.silt.internal.execution.Environment;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.pipeline.Freshness;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.util.Clocks;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Says whether the timer has to run the tables. It goes by the {@link Heartbeats} and, now and then, by the hub. It opens
 * neither DuckDB nor a Delta log, since the timer's instance may be new each time.
 */
record Watchdog(
        PipelineSpec spec,
        UUID digest,
        SourceSpec.@Nullable FromEventHubs triggered,
        Heartbeats heartbeats,
        Freshness freshness,
        Environment environment) {
    /** The tables run this often even if nothing seems to be due, for maintenance and for whatever no heartbeat shows. */
    static final Duration FULL_RUN_EVERY = Duration.ofHours(1);

    // Just under five ticks. Connecting to the hub doubles what a cold tick costs.
    private static final Duration HUB_CHECK_EVERY = Duration.ofSeconds(270);

    boolean isDue() {
        try {
            return heartbeats
                    .lastTick()
                    .filter(tick -> digest.equals(tick.pipeline()))
                    .map(this::isDueAfter)
                    .orElse(true);
        } catch (SiltException | IllegalArgumentException e) {
            // The run meets the same fault, and reports it for its tables.
            return true;
        }
    }

    private boolean isDueAfter(Heartbeats.Tick tick) {
        Instant now = environment.clock().instant();
        Instant ran = Micros.toInstant(tick.time());
        if (Micros.of(now) >= tick.next() || Clocks.isInFuture(ran, now) || isAnyScheduleDue(ran, now)) {
            return true;
        }
        Optional<Heartbeats.Pass> pass = heartbeats.lastPass().filter(last -> digest.equals(last.pipeline()));
        if (pass.filter(last -> Clocks.isWithin(freshness.patience(), Micros.toInstant(last.time()), now))
                .isPresent()) {
            return false;
        }
        Optional<Heartbeats.Pass> newer = pass.filter(
                last -> last.time() > tick.checked() && !Clocks.isInFuture(Micros.toInstant(last.time()), now));
        Map<String, Long> offsets = newer.isPresent() ? newer.get().offsets() : tick.offsets();
        if (offsets == null) {
            return true;
        }
        if (newer.isEmpty() && Clocks.isWithin(HUB_CHECK_EVERY, Micros.toInstant(tick.checked()), now)) {
            return false;
        }
        if (!hubEndsAt(offsets)) {
            return true;
        }
        heartbeats.write(new Heartbeats.Tick(digest, tick.time(), tick.next(), Micros.of(now), offsets));
        return false;
    }

    private boolean isAnyScheduleDue(Instant ran, Instant now) {
        return spec.tables().stream()
                .map(table -> table.output().trigger())
                .anyMatch(trigger -> !(trigger instanceof TriggerSpec.Simple) && trigger.isDue(ran, now));
    }

    /** Without a trigger there is no hub to watch, and the offsets are empty. */
    private boolean hubEndsAt(Map<String, Long> offsets) {
        if (triggered == null) {
            return true;
        }
        Optional<Hub> connected = environment.hubs().apply(triggered);
        try (Hub hub = connected.orElseThrow(() -> new SiltException("The hub has no connection."))) {
            return hub.describe().partitions().stream()
                    .collect(toMap(
                            partition -> partition,
                            partition -> hub.extent(partition).last()))
                    .equals(offsets);
        }
    }
}
