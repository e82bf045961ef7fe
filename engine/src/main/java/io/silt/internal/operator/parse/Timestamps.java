package io.silt.internal.operator.parse;

import static java.util.Objects.requireNonNullElse;

import io.silt.internal.pipeline.step.EpochUnit;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads times in the forms that leave no doubt, and in the one that the user names. It never guesses day and month. */
final class Timestamps {
    /** A time, which is doubtful if it rests on a guess at the unit of a small number. */
    record Reading(Instant time, boolean doubtful) {}

    private static final Pattern ISO = Pattern.compile(
            "(\\d{4}-\\d\\d-\\d\\d)(?:[Tt ](\\d\\d:\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?) ?([Zz]|UTC|[+-]\\d\\d(?::?\\d\\d)?)?)?");
    private static final Pattern DOT_NET = Pattern.compile("/Date\\((-?\\d{1,15})(?:[+-]\\d{4})?\\)/");
    // As text, these are far more likely 20260301 or 20260301100000 than an epoch.
    private static final Pattern COMPACT_DATE =
            Pattern.compile("\\d{8}|\\d{14}|(19|20)\\d\\d[01]\\d[0-3]\\d[0-2]\\d[0-5]\\d");
    private static final Instant FIRST = Instant.parse("0001-01-01T00:00:00Z");
    private static final Instant LAST = Instant.parse("9999-12-31T23:59:59.999999Z");

    private final ZoneId zone;
    private final @Nullable DateTimeFormatter format;
    private final Epochs epochs;

    /** A {@code unit} says that numbers are epochs, and of what. */
    Timestamps(ZoneId zone, @Nullable String pattern, @Nullable EpochUnit unit) {
        this.epochs = new Epochs(unit);
        this.zone = zone;
        // Strict, or 31 February would become the 28th.
        this.format = pattern == null
                ? null
                : new DateTimeFormatterBuilder()
                        .parseCaseInsensitive()
                        .appendPattern(pattern)
                        .parseDefaulting(ChronoField.ERA, 1)
                        .toFormatter(Locale.ENGLISH)
                        .withResolverStyle(ResolverStyle.STRICT);
    }

    Optional<Reading> instant(String text, boolean quoted) {
        return statedEpoch(text)
                .or(() -> formatted(text)
                        .or(() -> iso(text))
                        .map(ZonedDateTime::toInstant)
                        .or(() -> dotNet(text))
                        .map(time -> time.truncatedTo(ChronoUnit.MICROS))
                        .filter(time -> !time.isBefore(FIRST) && !time.isAfter(LAST))
                        .map(time -> new Reading(time, false)))
                .or(() -> quoted && COMPACT_DATE.matcher(text).matches() ? Optional.empty() : epochs.read(text));
    }

    private Optional<Reading> statedEpoch(String text) {
        return epochs.unit() == null ? Optional.empty() : epochs.read(text);
    }

    /** A date, which may be written with a time of day only if that is midnight. */
    Optional<LocalDate> date(String text) {
        return statedEpoch(text)
                .map(epoch -> epoch.time().atZone(ZoneOffset.UTC))
                .or(() -> formatted(text))
                .or(() -> iso(text))
                .filter(time -> time.equals(time.toLocalDate().atStartOfDay(time.getZone()))
                        && time.getYear() >= 1
                        && time.getYear() <= 9999)
                .map(ZonedDateTime::toLocalDate);
    }

    private Optional<ZonedDateTime> formatted(String text) {
        if (format == null) {
            return Optional.empty();
        }
        try {
            TemporalAccessor parsed = format.parse(text);
            LocalTime time = parsed.query(TemporalQueries.localTime());
            // An hour without AM or PM leaves the time open, which must not pass for midnight.
            if (time == null
                    && Stream.of(ChronoField.HOUR_OF_AMPM, ChronoField.MINUTE_OF_HOUR)
                            .anyMatch(parsed::isSupported)) {
                return Optional.empty();
            }
            return Optional.of(ZonedDateTime.ofLocal(
                    LocalDate.from(parsed).atTime(requireNonNullElse(time, LocalTime.MIDNIGHT)),
                    requireNonNullElse(parsed.query(TemporalQueries.zone()), zone),
                    parsed.query(TemporalQueries.offset())));
        } catch (DateTimeException e) {
            return Optional.empty();
        }
    }

    private Optional<ZonedDateTime> iso(String text) {
        Matcher parts = ISO.matcher(text);
        if (!parts.matches()) {
            return Optional.empty();
        }
        try {
            LocalTime time = parts.group(2) == null
                    ? LocalTime.MIDNIGHT
                    : LocalTime.parse(parts.group(2).replace(',', '.'));
            ZoneId given =
                    parts.group(3) == null ? zone : ZoneId.of(parts.group(3).toUpperCase(Locale.ROOT));
            return Optional.of(ZonedDateTime.of(LocalDate.parse(parts.group(1)), time, given));
        } catch (DateTimeException e) {
            return Optional.empty();
        }
    }

    private static Optional<Instant> dotNet(String text) {
        Matcher parts = DOT_NET.matcher(text);
        return parts.matches() ? Optional.of(Instant.ofEpochMilli(Long.parseLong(parts.group(1)))) : Optional.empty();
    }
}
