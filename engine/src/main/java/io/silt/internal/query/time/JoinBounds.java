package io.silt.internal.query.time;

import static io.silt.internal.sql.Sql.literal;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.query.syntax.Constants;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.sql.Syntax;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Reads from a join's conditions how far the right row's time can be from the left one's. */
public final class JoinBounds {
    private static final long SECOND = Micros.of(Duration.ofSeconds(1));

    /**
     * A number or an interval that measures the right time less the left.
     *
     * @param offset the difference that it measures, less that of the two rows' times
     * @param sign -1 if it measures the left less the right
     * @param unit for a number, the microseconds that it counts, and by which it may be rounded; 0 for an interval
     */
    private record Measure(TimeColumn.Range offset, int sign, long unit, boolean isExact) {}

    private final Function<JsonNode, Optional<TimeColumn>> left;
    private final Function<JsonNode, Optional<TimeColumn>> right;
    private final Constants constants;
    private long lower = Long.MIN_VALUE;
    private long upper = Long.MAX_VALUE;

    /** Each function answers for the expressions over its side alone, with offsets from that side's time. */
    public JoinBounds(
            Function<JsonNode, Optional<TimeColumn>> left,
            Function<JsonNode, Optional<TimeColumn>> right,
            Constants constants) {
        this.left = left;
        this.right = right;
        this.constants = constants;
    }

    /** The bounds on the right time less the left; empty unless there is one in each direction. */
    public Optional<TimeColumn.Range> range() {
        return lower == Long.MIN_VALUE || upper == Long.MAX_VALUE
                ? Optional.empty()
                : Optional.of(new TimeColumn.Range(lower, upper));
    }

    /** Narrows the bounds by a condition. Returns whether they now say all that it does. */
    public boolean add(JsonNode condition) {
        JsonNode first = condition.path("left");
        JsonNode second = condition.path("right");
        return switch (Trees.type(condition)) {
            case "COMPARE_BETWEEN" ->
                between(condition.path("lower"), condition.path("input"), condition.path("upper"));
            case "COMPARE_EQUAL" -> between(first, second, first);
            case "COMPARE_LESSTHAN" -> atMost(first, second, 1);
            case "COMPARE_LESSTHANOREQUALTO" -> atMost(first, second, 0);
            case "COMPARE_GREATERTHAN" -> atMost(second, first, 1);
            case "COMPARE_GREATERTHANOREQUALTO" -> atMost(second, first, 0);
            default -> false;
        };
    }

    private boolean between(JsonNode least, JsonNode value, JsonNode most) {
        boolean saysLeast = atMost(least, value, 0);
        boolean saysMost = atMost(value, most, 0);
        return saysLeast && saysMost;
    }

    /** Takes in that one expression is at least {@code margin} microseconds below another. */
    private boolean atMost(JsonNode small, JsonNode large, long margin) {
        Optional<Measure> direct = difference(large, small, 0);
        if (direct.isPresent()) {
            atLeast(direct.get(), 1, margin);
            return direct.get().isExact();
        }
        boolean absolute = Syntax.functionName(small).equals("abs");
        measure(absolute ? small.at("/children/0") : small)
                .ifPresent(measure -> micros(large, measure).ifPresent(limit -> {
                    atLeast(measure, -1, -limit - measure.unit());
                    if (absolute) {
                        atLeast(measure, 1, -limit - measure.unit());
                    }
                }));
        measure(large)
                .ifPresent(measure ->
                        micros(small, measure).ifPresent(limit -> atLeast(measure, 1, limit - measure.unit())));
        return false;
    }

    /** Takes in that a measure, or with a sign of -1 its negation, is at least some microseconds. */
    private void atLeast(Measure measure, int sign, long limit) {
        if (measure.sign() * sign > 0) {
            lower = Math.max(lower, limit - measure.offset().most());
        } else {
            upper = Math.min(upper, -limit - measure.offset().least());
        }
    }

    private Optional<Long> micros(JsonNode limit, Measure measure) {
        return measure.unit() == 0
                ? constants.micros(limit)
                : constants.number(limit).map(number -> Math.round(number * measure.unit()));
    }

    private Optional<Measure> measure(JsonNode expression) {
        List<JsonNode> arguments = Trees.list(expression.path("children"));
        return switch (Syntax.functionName(expression) + "/" + arguments.size()) {
            case "-/2" ->
                arguments.stream()
                                .allMatch(argument ->
                                        Syntax.functionName(argument).equals("epoch"))
                        ? difference(
                                arguments.get(0).at("/children/0"),
                                arguments.get(1).at("/children/0"),
                                SECOND)
                        : difference(arguments.get(0), arguments.get(1), 0);
            case "epoch/1" ->
                measure(arguments.get(0)).map(span -> new Measure(span.offset(), span.sign(), SECOND, false));
            case "date_diff/3", "datediff/3", "date_sub/3", "datesub/3" ->
                Constants.text(arguments.get(0))
                        .flatMap(unit -> constants.micros(constants.syntax().expression(literal("1 " + unit))))
                        .flatMap(unit -> difference(arguments.get(2), arguments.get(1), unit));
            default -> Optional.empty();
        };
    }

    private Optional<Measure> difference(JsonNode minuend, JsonNode subtrahend, long unit) {
        return measure(right.apply(minuend), left.apply(subtrahend), 1, unit)
                .or(() -> measure(right.apply(subtrahend), left.apply(minuend), -1, unit));
    }

    private static Optional<Measure> measure(
            Optional<TimeColumn> ofRight, Optional<TimeColumn> ofLeft, int sign, long unit) {
        return ofRight.flatMap(later -> ofLeft.map(earlier -> {
            TimeColumn.Range offset = later.offset().minus(earlier.offset());
            return new Measure(
                    offset,
                    sign,
                    unit,
                    offset.least() == offset.most() && later.isNeverNull() && earlier.isNeverNull());
        }));
    }
}
