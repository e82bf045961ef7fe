package io.silt.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.internal.delta.maintenance.Vacuum;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Clocks;
import io.silt.internal.util.Cooldown;
import io.silt.internal.util.Json;
import io.silt.internal.util.Micros;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Vacuums one table once a day, in as many slices as that takes. When it last finished and how far it has come are
 * stored, since the instances of a function app come and go.
 */
final class DailyVacuum {
    private static final Logger LOG = LoggerFactory.getLogger(DailyVacuum.class);
    private static final Duration INTERVAL = Duration.ofDays(1);
    // The most work that a killed process loses.
    private static final Duration SAVE_INTERVAL = Duration.ofMinutes(1);

    private final Location finishedNote;
    private final Location progressNote;
    private final Supplier<Vacuum> newVacuum;
    private final Clock clock;
    private @Nullable Instant finished;
    private @Nullable Vacuum underWay;

    /** The names of its notes in the checkpoint begin with {@code prefix}. */
    DailyVacuum(Location checkpoint, String prefix, Supplier<Vacuum> newVacuum, Clock clock) {
        this.finishedNote = checkpoint.child(prefix + "vacuumed");
        this.progressNote = checkpoint.child(prefix + "vacuuming.json");
        this.newVacuum = newVacuum;
        this.clock = clock;
    }

    /** Goes by what this process knows, and asks nobody. */
    boolean isDue(Instant tableCreated) {
        Instant last = finished == null ? tableCreated : finished;
        Instant now = clock.instant();
        return !last.plus(INTERVAL).isAfter(now) || Clocks.isInFuture(last, now);
    }

    /** Goes on until it is told to stop, unless another process has finished. Returns whether the vacuum is done. */
    boolean run(Instant tableCreated, BooleanSupplier stop) {
        Vacuum earlier = underWay;
        // It is kept only after a slice that did not fail.
        underWay = null;
        finishedNote.read().ifPresent(text -> finished = Micros.toInstant(NumberUtils.toLong(new String(text, UTF_8))));
        if (!isDue(tableCreated)) {
            if (earlier != null) {
                // This process may have noted its progress after the other had finished.
                progressNote.delete();
            }
            return true;
        }
        Vacuum vacuum = earlier == null ? newVacuum.get() : earlier;
        Vacuum.Progress stored = storedProgress();
        if (!stored.equals(vacuum.progress())) {
            vacuum.resume(stored);
        }
        Cooldown unsaved = new Cooldown(SAVE_INTERVAL);
        unsaved.start(clock.instant());
        while (!vacuum.run(() -> stop.getAsBoolean() || unsaved.isOver(clock.instant()))) {
            if (!stored.equals(vacuum.progress())) {
                stored = vacuum.progress();
                progressNote.write(Json.write(stored).getBytes(UTF_8));
            }
            if (stop.getAsBoolean()) {
                underWay = vacuum;
                return false;
            }
            unsaved.start(clock.instant());
        }
        Instant now = clock.instant();
        finishedNote.write(String.valueOf(Micros.of(now)).getBytes(UTF_8));
        finished = now;
        progressNote.delete();
        return true;
    }

    private Vacuum.Progress storedProgress() {
        try {
            return progressNote
                    .read()
                    .map(content -> Json.read(content, Vacuum.Progress.class))
                    .orElse(Vacuum.Progress.START);
        } catch (UncheckedIOException e) {
            LOG.debug("{} is damaged, so the vacuum starts over", progressNote, e);
            return Vacuum.Progress.START;
        }
    }
}
