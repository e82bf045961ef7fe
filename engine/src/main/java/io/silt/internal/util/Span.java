package io.silt.internal.util;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A length of time that may be in months, whose own lengths differ. */
public record Span(int months, Duration exact) {
    private static final Pattern MONTHS =
            Pattern.compile("(?i)\\s*(?:interval )?(\\d{1,3})\\s*(month|quarter|year)s?\\s*");

    public static Span parse(String text) {
        Matcher calendar = MONTHS.matcher(text);
        if (!calendar.matches()) {
            return new Span(0, Durations.parse(text));
        }
        int unit =
                switch (calendar.group(2).toLowerCase(Locale.ROOT)) {
                    case "month" -> 1;
                    case "quarter" -> 3;
                    default -> 12;
                };
        return new Span(Integer.parseInt(calendar.group(1)) * unit, Duration.ZERO);
    }

    public Duration longest() {
        return exact.plusDays(31L * months);
    }

    public Instant before(Instant time) {
        return time.atOffset(ZoneOffset.UTC).minusMonths(months).toInstant().minus(exact);
    }

    @Override
    public String toString() {
        return months > 0 ? months + " months" : exact.toString();
    }
}
