package io.silt.internal.query;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.operator.ordered.Frame;
import io.silt.internal.operator.ordered.OrderedSpec;
import io.silt.internal.operator.ordered.WindowCall;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Projection;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Value;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.query.time.TimeColumn;
import io.silt.internal.sql.Syntax;
import io.silt.internal.util.Durations;
import io.silt.internal.util.Micros;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one call of a window function, and finds out when its result is final. Its operands become columns of a projection. */
final class WindowReader {
    private static final String BY_TIME =
            "ORDER BY the event time, with a frame that ends at the row or at most some time after it";
    private static final String NEXT_ROW =
            "first_value(x) OVER (PARTITION BY key ORDER BY eventTime RANGE BETWEEN INTERVAL 1 MICROSECOND FOLLOWING AND INTERVAL 1 HOUR FOLLOWING)";
    private static final Map<String, Long> EPOCHS = Map.of("epoch", 1_000_000L, "epoch_us", 1L);

    /**
     * A call over the projection's columns.
     *
     * @param time the column that it is ordered by; null if it takes whole partitions
     * @param settledKey a key that the watermark settles, if there is one
     * @param inputs all columns that it reads
     */
    record Call(
            WindowCall call,
            List<String> keys,
            @Nullable String time,
            @Nullable String settledKey,
            Set<String> inputs) {}

    private final JsonNode node;
    private final String function;
    private final Relation rows;
    private final Projection projection;
    private final Graph graph;
    private final Set<String> inputs = new TreeSet<>();

    WindowReader(JsonNode node, Relation rows, Projection projection, Graph graph) {
        this.node = node;
        this.function = Syntax.functionName(node);
        this.rows = rows;
        this.projection = projection;
        this.graph = graph;
    }

    Call read() {
        List<Value> partition = node.path("partitions")
                .valueStream()
                .map(key -> column(key, "key"))
                .toList();
        List<String> keys =
                partition.stream().map(Value::column).distinct().sorted().toList();
        String settledKey = partition.stream()
                .filter(key -> key.settled().isPresent())
                .min(Comparator.comparingLong(key -> key.settled()
                        .map(time -> time.lag() + time.offset().most())
                        .orElseThrow()))
                .map(Value::column)
                .orElse(null);
        List<JsonNode> orders = Trees.list(node.path("orders"));
        try {
            JsonNode time = eventTime();
            Frame frame = frameInTime();
            List<String> order = Stream.concat(
                            Stream.of(OrderedSpec.TIME), orders.stream().skip(1).map(this::orderKey))
                    .toList();
            return new Call(
                    call(order, frame), keys, projection.column(time, "time").column(), settledKey, inputs);
        } catch (Refusal unbounded) {
            if (settledKey == null) {
                throw unbounded;
            }
            return new Call(
                    call(orders.stream().map(this::orderKey).toList(), anyFrame()), keys, null, settledKey, inputs);
        }
    }

    private Refusal unsettled(String cause, String remedy) {
        return new Refusal(
                node,
                cause + ", so no watermark can make its result final. " + remedy
                        + ". Any window function works within a span of time, as with PARTITION BY time_bucket(INTERVAL 1 HOUR, eventTime)");
    }

    private JsonNode eventTime() {
        JsonNode first = node.at("/orders/0/expression");
        JsonNode time = EPOCHS.containsKey(Syntax.functionName(first)) ? first.at("/children/0") : first;
        Optional<TimeColumn> known = first.isObject() ? graph.timeOf(time, rows) : Optional.empty();
        if (known.filter(TimeColumn::isNeverNull).isEmpty()) {
            throw unsettled(
                    function
                            + (known.isPresent()
                                    ? " is ordered by a time that an outer join can leave null"
                                    : " is not ordered by a column that has a watermark"),
                    known.isPresent()
                            ? "Order by coalesce of both sides' times"
                            : "Give the table a watermark, and " + BY_TIME);
        }
        if (node.at("/orders/0/type").asText().equals("DESCENDING")) {
            throw unsettled(
                    function + " starts from the latest row",
                    "For each key's latest row, use 'merge', or arg_max with outputMode update");
        }
        return time;
    }

    private Frame frameInTime() {
        if (WindowCall.ignoresFrame(function) && node.path("arg_orders").isEmpty()) {
            return impliedFrame();
        }
        Frame.Unit unit = unit();
        boolean excludesPeers = node.path("exclude_clause").asText().matches("GROUP|TIES");
        if (unit == Frame.Unit.GROUPS || (unit == Frame.Unit.ROWS && excludesPeers)) {
            throw unsettled(
                    "the frame counts groups of peers", "Use ROWS or RANGE, and EXCLUDE GROUP or TIES only with RANGE");
        }
        long end = bound("end", unit);
        if (end == Frame.UNBOUNDED_FOLLOWING || (unit == Frame.Unit.ROWS && end > 0)) {
            throw unsettled(
                    "the frame has rows that can come at any later time",
                    "End it at CURRENT ROW, or write RANGE BETWEEN CURRENT ROW AND INTERVAL 1 HOUR FOLLOWING");
        }
        return Frame.of(unit, bound("start", unit), end, exclusion());
    }

    /** The rows that a function looks at which takes no frame. */
    private Frame impliedFrame() {
        return switch (function) {
            case "row_number" -> Frame.of(Frame.Unit.ROWS, Frame.UNBOUNDED_PRECEDING, 0, "");
            case "rank", "dense_rank", "rank_dense" -> Frame.of(Frame.Unit.RANGE, Frame.UNBOUNDED_PRECEDING, 0, "");
            case "lag" -> {
                long offset = count().orElse(-1);
                if (offset < 0) {
                    throw unsettled(
                            "the offset of lag is negative or no constant",
                            "Give a constant, or for the next row write " + NEXT_ROW);
                }
                yield Frame.of(
                        Frame.Unit.ROWS,
                        node.path("ignore_nulls").asBoolean() ? Frame.UNBOUNDED_PRECEDING : -offset,
                        0,
                        "");
            }
            case "lead" ->
                throw unsettled("lead waits for a row that can come at any time", "Bound the wait, as in " + NEXT_ROW);
            default -> throw unsettled(function + " depends on all rows of its partition", "Use rank or row_number");
        };
    }

    private Frame.Unit unit() {
        String bounds = node.path("start").asText() + node.path("end").asText();
        return Stream.of(Frame.Unit.values())
                .filter(unit -> bounds.contains(unit.name()))
                .findFirst()
                .orElse(Frame.Unit.RANGE);
    }

    private long bound(String which, Frame.Unit unit) {
        String kind = node.path(which).asText();
        if (!kind.startsWith("EXPR")) {
            return kind.startsWith("CURRENT")
                    ? 0
                    : kind.contains("PRECEDING") ? Frame.UNBOUNDED_PRECEDING : Frame.UNBOUNDED_FOLLOWING;
        }
        JsonNode offset = node.path(which + "_expr");
        Long scale = unit == Frame.Unit.ROWS
                ? Long.valueOf(1)
                : EPOCHS.get(Syntax.functionName(node.at("/orders/0/expression")));
        long length = (scale == null
                        ? graph.constants().micros(offset)
                        : graph.constants().number(offset).map(number -> Math.round(number * scale)))
                .filter(value -> value >= 0 && value <= Micros.of(Durations.LONGEST))
                .orElseThrow(() -> unsettled(
                        "a bound of the frame is negative, in months or no constant",
                        "Give it as in INTERVAL 30 DAYS PRECEDING"));
        return kind.contains("PRECEDING") ? -length : length;
    }

    /** The frame as it is written, for a partition that is whole. */
    private Frame anyFrame() {
        return new Frame(
                unit(),
                0,
                0,
                "%s BETWEEN %s AND %s %s".formatted(unit(), anyBound("start"), anyBound("end"), exclusion()));
    }

    private String anyBound(String which) {
        String kind = node.path(which).asText();
        if (kind.startsWith("CURRENT")) {
            return "CURRENT ROW";
        }
        return (kind.startsWith("EXPR") ? operand(node.path(which + "_expr")) : "UNBOUNDED")
                + (kind.contains("PRECEDING") ? " PRECEDING" : " FOLLOWING");
    }

    private String exclusion() {
        String excluded = node.path("exclude_clause").asText();
        return excluded.equals("NO_OTHER") ? "" : "EXCLUDE " + excluded.replace('_', ' ');
    }

    /** The offset of {@code lag} or {@code nth_value}, if it is a constant. */
    private OptionalLong count() {
        JsonNode given = function.equals("lag") ? node.path("offset_expr") : node.at("/children/1");
        return given.isObject()
                ? graph.constants().number(given).stream()
                        .mapToLong(Math::round)
                        .findFirst()
                : OptionalLong.of(1);
    }

    private WindowCall call(List<String> order, Frame frame) {
        List<String> values = Stream.concat(
                        node.path("children").valueStream(),
                        Stream.of(node.path("offset_expr"), node.path("default_expr")))
                .filter(JsonNode::isObject)
                .map(this::operand)
                .toList();
        return new WindowCall(
                function,
                new WindowCall.Arguments(
                        values,
                        node.path("distinct").asBoolean(),
                        node.path("arg_orders")
                                .valueStream()
                                .map(this::orderKey)
                                .toList(),
                        node.path("ignore_nulls").asBoolean(),
                        count()),
                node.hasNonNull("filter_expr") ? operand(graph.cast(node.path("filter_expr"), "BOOLEAN")) : "true",
                order,
                frame,
                graph.typeOf(node, rows));
    }

    private String orderKey(JsonNode order) {
        return graph.render(column(order.path("expression"), "value").read())
                + (order.path("type").asText().equals("DESCENDING") ? " DESC" : "")
                + (order.path("null_order").asText().contains("FIRST") ? " NULLS FIRST" : "");
    }

    private String operand(JsonNode expression) {
        return graph.render(
                Trees.isConstant(expression)
                        ? expression
                        : column(expression, "value").read());
    }

    private Value column(JsonNode expression, String name) {
        Value value = projection.column(expression, name);
        inputs.add(value.column());
        return value;
    }
}
