package io.silt.internal.query.time;

import static io.silt.internal.sql.Sql.literal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.query.syntax.Constants;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.sql.Syntax;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneRules;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finds the expressions that the watermark settles: a time column, shifted, cast, or cut into buckets.
 *
 * @param columns answers for a reference to a column
 * @param typeOf gives the DuckDB type of an expression
 */
public record TimeExpressions(
        Function<JsonNode, Optional<TimeColumn>> columns, Function<JsonNode, String> typeOf, Constants constants) {
    /** DuckDB's name for the type of event times. */
    public static final String INSTANT = "TIMESTAMP WITH TIME ZONE";

    private static final String UTC = "UTC";
    private static final long HOUR = Micros.of(Duration.ofHours(1));
    private static final Constants.Interval ONE_DAY = new Constants.Interval(0, 1, 0);

    public Optional<TimeColumn> of(JsonNode expression) {
        List<JsonNode> arguments = Trees.list(expression.path("children"));
        if (Syntax.is(expression, "CAST")) {
            return cast(
                    expression.path("child"),
                    expression.at("/cast_type/id").asText().equals("UNBOUND")
                            ? typeOf.apply(expression)
                            : expression.at("/cast_type/id").asText());
        }
        if (Trees.type(expression).equals("OPERATOR_COALESCE")) {
            return anyOf(arguments);
        }
        if (!Syntax.is(expression, "FUNCTION")) {
            return columns.apply(expression);
        }
        if (arguments.size() < 2) {
            return Optional.empty();
        }
        JsonNode first = arguments.get(0);
        JsonNode second = arguments.get(1);
        return switch (Syntax.functionName(expression)) {
            case "+", "date_add" -> shift(first, second, false).or(() -> shift(second, first, false));
            case "-" -> shift(first, second, true);
            case "least", "greatest" -> anyOf(arguments);
            case "timezone" ->
                Constants.text(first)
                        .flatMap(zone -> of(second)
                                .map(time -> time.plus(
                                        isInstant(second)
                                                ? offsets(zone)
                                                : TimeColumn.Range.ZERO.minus(offsets(zone)))));
            case "date_trunc", "datetrunc" ->
                Constants.text(first)
                        .flatMap(unit -> constants.interval(constants.syntax().expression(literal("1 " + unit))))
                        .flatMap(size -> bucket(expression, size, second));
            case "time_bucket" -> constants.interval(first).flatMap(size -> timeBucket(expression, size, arguments));
            default -> Optional.empty();
        };
    }

    private boolean isInstant(JsonNode time) {
        return typeOf.apply(time).equals(INSTANT);
    }

    private Optional<TimeColumn> cast(JsonNode time, String type) {
        return switch (type) {
            case "TIMESTAMP", INSTANT -> of(time);
            case "DATE" ->
                of(time).filter(TimeExpressions::isWholeDays)
                        .or(() -> inZone(time, ONE_DAY))
                        .or(() -> of(time).map(known -> known.floor(new TimeColumn.Steps(Constants.DAY, 0))));
            default -> Optional.empty();
        };
    }

    private static boolean isWholeDays(TimeColumn time) {
        return time.grid() instanceof TimeColumn.Steps steps
                ? steps.step() % Constants.DAY == 0 && steps.phase() % Constants.DAY == 0
                : time.grid() instanceof TimeColumn.Periods periods
                        && periods.local()
                        && periods.exact() % Constants.DAY == 0;
    }

    private Optional<TimeColumn> anyOf(List<JsonNode> expressions) {
        List<TimeColumn> times = expressions.stream()
                .flatMap(expression -> of(expression).stream())
                .toList();
        return times.size() < expressions.size()
                ? Optional.empty()
                : times.stream().reduce(TimeColumn::orElse);
    }

    private Optional<TimeColumn> shift(JsonNode time, JsonNode span, boolean back) {
        return of(time).flatMap(known -> constants
                .interval(span)
                .map(length -> new TimeColumn.Range(length.shortest(), length.longest()))
                .map(length -> known.plus(back ? TimeColumn.Range.ZERO.minus(length) : length)));
    }

    private Optional<TimeColumn> timeBucket(JsonNode call, Constants.Interval size, List<JsonNode> arguments) {
        JsonNode time = arguments.get(1);
        if (arguments.size() == 2) {
            return bucket(call, size, time);
        }
        JsonNode third = arguments.get(2);
        Optional<String> zone = Constants.text(third).filter(any -> isInstant(time));
        if (zone.isPresent() && size.micros() == 0) {
            // A change of the clock lengthens a day.
            return of(time).map(known -> known.floor(
                    zone.get(), false, size, new TimeColumn.Range(-size.longest() - spread(zone.get()), 0)));
        }
        boolean byMonths = size.months() != 0
                || constants
                        .interval(third)
                        .filter(offset -> offset.months() != 0)
                        .isPresent();
        return byMonths ? Optional.empty() : fixedBucket(call, size, time);
    }

    private Optional<TimeColumn> bucket(JsonNode call, Constants.Interval size, JsonNode time) {
        if (size.shortest() <= 0) {
            return Optional.empty();
        }
        return inZone(time, size)
                .or(() -> size.months() == 0
                        ? fixedBucket(call, size, time)
                        : of(time).map(known ->
                                known.floor(UTC, true, size, new TimeColumn.Range(-size.longest(), 0))));
    }

    /** DuckDB itself says where the buckets begin, by putting one time into its bucket. */
    private Optional<TimeColumn> fixedBucket(JsonNode call, Constants.Interval size, JsonNode time) {
        return of(time).filter(any -> size.exact() > 0).flatMap(known -> {
            ObjectNode sample = call.deepCopy();
            sample.withArrayProperty("children")
                    .set(1, constants.syntax().expression("'2020-01-01'::" + typeOf.apply(time)));
            return constants.instant(sample).map(start -> known.floor(new TimeColumn.Steps(size.exact(), start)));
        });
    }

    /** Buckets of {@code time AT TIME ZONE zone}. */
    private Optional<TimeColumn> inZone(JsonNode time, Constants.Interval size) {
        JsonNode instant = time.at("/children/1");
        return Constants.text(time.at("/children/0"))
                .filter(any -> Syntax.functionName(time).equals("timezone") && isInstant(instant))
                .flatMap(zone -> of(instant)
                        .map(known -> known.floor(
                                zone, true, size, offsets(zone).plus(new TimeColumn.Range(-size.longest(), 0)))));
    }

    private static long spread(String zone) {
        return offsets(zone).most() - offsets(zone).least();
    }

    /** How far a zone's clock has ever been ahead of UTC. */
    private static TimeColumn.Range offsets(String zone) {
        if (!ZoneId.getAvailableZoneIds().contains(zone)) {
            return new TimeColumn.Range(-16 * HOUR, 16 * HOUR);
        }
        ZoneRules rules = ZoneId.of(zone).getRules();
        LongSummaryStatistics offsets = Stream.concat(
                        Stream.of(rules.getOffset(Instant.EPOCH)),
                        rules.getTransitions().stream()
                                .flatMap(change -> Stream.of(change.getOffsetBefore(), change.getOffsetAfter())))
                .mapToLong(offset -> Micros.of(Duration.ofSeconds(offset.getTotalSeconds())))
                .summaryStatistics();
        return new TimeColumn.Range(offsets.getMin(), offsets.getMax());
    }
}
