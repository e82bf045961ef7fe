package io.silt.internal.execution;

import io.silt.SiltException;
import io.silt.internal.checkpoint.LastError;
import io.silt.internal.checkpoint.OwnershipFile;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Cooldown;
import io.silt.internal.util.Micros;
import io.silt.internal.util.Secrets;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a table's {@link LastError} in step with its runs. Its own failures are only logged. Thread-safe. */
public final class LastErrorWriter {
    private static final Logger LOG = LoggerFactory.getLogger(LastErrorWriter.class);
    private static final Duration PAUSE = Duration.ofMinutes(1);
    private static final int MAX_LENGTH = 2000;
    private static final Pattern SECRET_SETTING = Pattern.compile("(?i)secret|password|token|key$|connection_?string");
    // A shorter value is more likely to be a flag or a word of the message.
    private static final int SHORTEST_SECRET = 6;

    private final Location checkpoint;
    private final Supplier<Optional<OwnershipFile>> ownControl;
    private final Settings settings;
    private final Clock clock;
    private final Cooldown lastNote = new Cooldown(PAUSE);
    private final Cooldown lastLook = new Cooldown(PAUSE);
    private String noted = "";

    /** {@code ownControl} fails if the table is another deployment's, whose status is not this one's to change. */
    LastErrorWriter(Location checkpoint, Supplier<Optional<OwnershipFile>> ownControl, Environment environment) {
        this.checkpoint = checkpoint;
        this.ownControl = ownControl;
        this.settings = environment.settings();
        this.clock = environment.clock();
    }

    /** The table has failed. A repeat is written once a minute. */
    synchronized void note(String message) {
        Instant now = clock.instant();
        lastLook.cancel();
        if (message.equals(noted) && !lastNote.isOver(now)) {
            return;
        }
        try {
            if (ownControl.get().filter(ownership -> !ownership.paused()).isPresent()) {
                new LastError(Micros.of(now), storable(message)).write(checkpoint);
                noted = message;
                lastNote.start(now);
            }
        } catch (RuntimeException e) {
            LOG.debug("Cannot note an error in {}", checkpoint, e);
        }
    }

    /** The table has worked. Another process's error is looked for once a minute, and not on every batch. */
    public synchronized void clear() {
        Instant now = clock.instant();
        if (!lastLook.isOver(now)) {
            return;
        }
        noted = "";
        try {
            LastError.remove(checkpoint);
            lastLook.start(now);
        } catch (SiltException e) {
            LOG.debug("Cannot clear the error in {}", checkpoint, e);
        }
    }

    private String storable(String message) {
        String text = message;
        for (Map.Entry<String, String> setting : settings.values().entrySet()) {
            if (setting.getValue().length() >= SHORTEST_SECRET
                    && SECRET_SETTING.matcher(setting.getKey()).find()) {
                text = text.replace(setting.getValue(), "***");
            }
        }
        text = Secrets.redact(text);
        return text.length() > MAX_LENGTH ? text.substring(0, MAX_LENGTH) + "…" : text;
    }
}
