package io.silt.internal.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.plan.StorageLayout;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Json;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the last pass and the last run of the timer left for {@link Watchdog}, in the checkpoint of the pipeline's first
 * table. No result depends on them: one that is missing, damaged or out of date only brings on a run.
 */
final class Heartbeats {
    /**
     * A pass that found all well.
     *
     * @param pipeline a digest of the pipeline file
     * @param offsets by partition, how far the hub is read; null if the tables have more to do even without new events
     */
    record Pass(UUID pipeline, long time, @Nullable Map<String, Long> offsets) {}

    /**
     * A run of the timer that got to its end.
     *
     * @param next when the next run is due in any case
     * @param checked when the hub was last found to end at the offsets
     */
    record Tick(
            UUID pipeline,
            long time,
            long next,
            long checked,
            @Nullable Map<String, Long> offsets) {}

    private final Location pass;
    private final Location tick;

    Heartbeats(PipelineSpec spec, StorageLayout layout) {
        Location checkpoint = layout.checkpoint(spec.tables().get(0));
        this.pass = checkpoint.child("last-pass.json");
        this.tick = checkpoint.child("last-tick.json");
    }

    Optional<Pass> lastPass() {
        return read(pass, Pass.class);
    }

    Optional<Tick> lastTick() {
        return read(tick, Tick.class);
    }

    void write(Pass heartbeat) {
        pass.write(Json.write(heartbeat).getBytes(UTF_8));
    }

    void write(Tick heartbeat) {
        tick.write(Json.write(heartbeat).getBytes(UTF_8));
    }

    /** Makes the timer run the tables the next time that it fires. */
    void wakeTimer() {
        tick.delete();
    }

    private static <T> Optional<T> read(Location file, Class<T> type) {
        try {
            return file.read().map(content -> Json.read(content, type));
        } catch (UncheckedIOException damaged) {
            return Optional.empty();
        }
    }
}
