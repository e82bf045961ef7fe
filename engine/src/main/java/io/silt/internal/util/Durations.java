package io.silt.internal.util;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads durations as Spark users write them: {@code 10 minutes}, {@code 1h 30m}, {@code PT10M}. */
public final class Durations {
    private static final Pattern PART = Pattern.compile("\\G\\s*(\\d{1,12}(?:\\.\\d{1,9})?)\\s*([a-z]+)\\s*");
    public static final Duration LONGEST = Duration.ofDays(365L * 1000);

    private Durations() {}

    public static Duration parse(String text) {
        String plain = text.strip().toLowerCase(Locale.ROOT).replaceFirst("^interval ", "");
        if (plain.equals("0")) {
            return Duration.ZERO;
        }
        // ISO 8601 has the same parts, but its M before the T is a month.
        if (plain.matches("p(\\d+d)?(t.+)?")) {
            plain = plain.substring(1).replace("t", "");
        }
        BigDecimal micros = BigDecimal.ZERO;
        int end = 0;
        for (Matcher part = PART.matcher(plain); part.find(); end = part.end()) {
            long unit = Micros.of(unit(part.group(2), text).getDuration());
            micros = micros.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(unit)));
        }
        if (end == 0 || end < plain.length() || micros.compareTo(BigDecimal.valueOf(Micros.of(LONGEST))) > 0) {
            throw unreadable(text);
        }
        return Duration.of(micros.longValue(), ChronoUnit.MICROS);
    }

    private static ChronoUnit unit(String name, String text) {
        return switch (name) {
            case "us", "microsecond", "microseconds" -> ChronoUnit.MICROS;
            case "ms", "millisecond", "milliseconds" -> ChronoUnit.MILLIS;
            case "s", "sec", "secs", "second", "seconds" -> ChronoUnit.SECONDS;
            case "m", "min", "mins", "minute", "minutes" -> ChronoUnit.MINUTES;
            case "h", "hr", "hrs", "hour", "hours" -> ChronoUnit.HOURS;
            case "d", "day", "days" -> ChronoUnit.DAYS;
            case "w", "week", "weeks" -> ChronoUnit.WEEKS;
            default -> throw unreadable(text);
        };
    }

    private static IllegalArgumentException unreadable(String text) {
        return new IllegalArgumentException("'" + text
                + "' is not a duration. Give a number and a unit from milliseconds to weeks, such as '10 minutes'");
    }
}
