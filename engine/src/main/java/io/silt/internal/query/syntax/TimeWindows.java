package io.silt.internal.query.syntax;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.pipeline.step.WindowSpec;
import io.silt.internal.schema.ReservedColumns;
import io.silt.internal.sql.Syntax;
import io.silt.internal.util.Span;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Silt's additions to DuckDB's SQL: {@code tumble}, {@code hop} and {@code session} in GROUP BY, and the bounds that they give. */
public final class TimeWindows {
    /** The table that a reference to a bound names, once it is marked. */
    public static final String TABLE = "_silt_window";

    private static final List<String> BOUNDS = List.of(ReservedColumns.WINDOW_START, ReservedColumns.WINDOW_END);
    private static final Map<String, String> FORMS = Map.of(
            "tumble", "tumble(time, size[, offset])",
            "hop", "hop(time, size, slide[, offset])",
            "session", "session(time, gap[, longest])");

    private TimeWindows() {}

    public static boolean isCall(JsonNode node) {
        return Syntax.is(node, "FUNCTION") && FORMS.containsKey(Syntax.functionName(node));
    }

    /** The bound that a marked reference names; empty for any other node. */
    public static Optional<String> boundOf(JsonNode node) {
        List<String> path = Syntax.columnPath(node);
        return path.size() == 2 && path.get(0).equals(TABLE) ? Optional.of(path.get(1)) : Optional.empty();
    }

    /**
     * A SELECT in which the references to its own window's bounds are marked. Within an aggregate function, a column of
     * the same name goes first.
     */
    public static JsonNode markBounds(JsonNode select, Predicate<String> isColumn, Syntax syntax) {
        if (select.path("group_expressions").valueStream().noneMatch(TimeWindows::isCall)) {
            return select;
        }
        ObjectNode marked = select.deepCopy();
        for (JsonNode item : marked.path("select_list")) {
            if (Trees.alias(item).isEmpty() && BOUNDS.contains(String.join(".", Syntax.columnPath(item)))) {
                ((ObjectNode) item).put("alias", Syntax.columnPath(item).get(0));
            }
        }
        for (String clause : List.of("select_list", "group_expressions", "having", "qualify")) {
            marked.set(clause, Trees.replaceOutsideSubqueries(marked.path(clause), node -> {
                if (syntax.isAggregate(node)) {
                    return Optional.of(Trees.replaceOutsideSubqueries(node, part -> mark(part, isColumn)));
                }
                return isCall(node) ? Optional.of(node) : mark(node, column -> false);
            }));
        }
        return marked;
    }

    private static Optional<JsonNode> mark(JsonNode node, Predicate<String> isColumn) {
        return Optional.of(String.join(".", Syntax.columnPath(node)))
                .filter(name -> BOUNDS.contains(name) && !isColumn.test(name))
                .map(bound -> Syntax.column(TABLE, bound));
    }

    /** A query of the same columns that DuckDB can bind, so that it finds the mistakes in the rest. */
    public static ObjectNode withoutWindows(JsonNode query, Syntax syntax) {
        ObjectNode plain = query.deepCopy();
        JsonNode anyTime = syntax.expression("NULL::TIMESTAMPTZ");
        List<ObjectNode> selects = new ArrayList<>(
                Syntax.nodes(plain).filter(node -> node.has("select_list")).toList());
        Collections.reverse(selects);
        for (ObjectNode select : selects) {
            select.setAll((ObjectNode) markBounds(select, column -> false, syntax));
            select.set(
                    "group_expressions",
                    Trees.replace(
                            select.path("group_expressions"),
                            node -> Optional.of(anyTime).filter(any -> isCall(node))));
        }
        Syntax.nodes(plain).filter(TimeWindows::isCall).findFirst().ifPresent(call -> {
            throw new Refusal(
                    call,
                    Syntax.functionName(call) + " belongs in GROUP BY. Elsewhere, use window_start and window_end");
        });
        return (ObjectNode) Trees.replace(plain, node -> boundOf(node).map(bound -> anyTime));
    }

    public static WindowSpec specOf(JsonNode call, Constants constants) {
        String function = Syntax.functionName(call);
        Refusal misuse = new Refusal(
                call,
                "write " + FORMS.get(function)
                        + " with constant intervals such as INTERVAL 5 MINUTES. Only tumble without an offset takes months");
        List<Constants.Interval> spans = call.path("children")
                .valueStream()
                .skip(1)
                .map(span -> constants.interval(span).orElseThrow(() -> misuse))
                .toList();
        int needed = function.equals("hop") ? 2 : 1;
        if (function.equals("tumble")
                && spans.size() == 1
                && spans.get(0).months() > 0
                && spans.get(0).exact() == 0) {
            return new WindowSpec.Calendar(new Span(spans.get(0).months(), Duration.ZERO), ZoneOffset.UTC);
        }
        if (spans.size() < needed || spans.size() > needed + 1 || spans.stream().anyMatch(span -> span.months() != 0)) {
            throw misuse;
        }
        List<Duration> lengths = spans.stream()
                .map(span -> Duration.of(span.exact(), ChronoUnit.MICROS))
                .toList();
        Duration last = lengths.size() > needed ? lengths.get(needed) : null;
        return Refusal.at(
                call,
                () -> function.equals("session")
                        ? new WindowSpec.Sessions(lengths.get(0), last)
                        : new WindowSpec.Sliding(
                                lengths.get(0), lengths.get(needed - 1), requireNonNullElse(last, Duration.ZERO)));
    }
}
