package io.silt.internal.pipeline;

import io.silt.SiltException;
import io.silt.internal.util.Durations;
import java.time.Duration;
import org.apache.commons.lang3.ObjectUtils;

/** How old an event may usually be before it is in the tables with the default trigger. A function app's pace follows from it. */
public record Freshness(Duration target) {
    public static final String SETTING = "SILT_FRESHNESS";

    private static final Duration DEFAULT = Duration.ofSeconds(10);
    // The Event Hubs trigger cannot be told to wait any longer for a batch.
    private static final Duration LONGEST_PERIOD = Duration.ofMinutes(10);
    private static final Duration LONGEST_GRACE = Duration.ofMinutes(2);

    public Freshness {
        if (target.compareTo(Duration.ofSeconds(1)) < 0 || target.compareTo(Duration.ofHours(1)) > 0) {
            throw new IllegalArgumentException("it must lie between a second and an hour");
        }
    }

    /** Reads the setting: a number of seconds, or a duration such as {@code 1 minute}. */
    public static Freshness of(Settings settings) {
        try {
            return new Freshness(settings.get(SETTING)
                    .map(text -> Durations.parse(text.strip().matches("[\\d.]+") ? text + " s" : text))
                    .orElse(DEFAULT));
        } catch (IllegalArgumentException e) {
            throw new SiltException("The setting " + SETTING + " is wrong: " + e.getMessage() + ".");
        }
    }

    /** The time from one pass to the next, and the longest that the trigger waits for a batch. */
    public Duration period() {
        return ObjectUtils.min(target, LONGEST_PERIOD);
    }

    /** How long the trigger may show no sign of life before the timer steps in. */
    public Duration patience() {
        return period().plus(ObjectUtils.min(period().multipliedBy(8), LONGEST_GRACE));
    }
}
