package io.silt.internal.query;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Scope;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.TimeWindows;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.sql.Syntax;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The GROUP BY and HAVING of a SELECT, in resolved expressions.
 *
 * @param window the call of {@code tumble}, {@code hop} or {@code session}, if there is one
 * @param written where to point for a refusal
 */
record GroupBy(List<JsonNode> keys, @Nullable JsonNode window, JsonNode having, JsonNode written) {
    static GroupBy of(JsonNode select, Scope scope, SelectList list, Graph graph) {
        JsonNode listed = select.path("group_expressions");
        if (select.path("group_sets").size() > 1) {
            throw new Refusal(
                    listed,
                    "a stream takes one grouping. For ROLLUP, CUBE or GROUPING SETS, write a UNION ALL with a GROUP BY for each set");
        }
        List<JsonNode> all = select.path("aggregate_handling").asText().equals("FORCE_AGGREGATES")
                ? list.items().stream()
                        .filter(item ->
                                !graph.syntax().hasAggregate(item) && !Trees.hasWindow(item) && !Trees.isConstant(item))
                        .toList()
                : listed.valueStream()
                        .map(key -> Syntax.is(key, "CONSTANT")
                                        && key.at("/value/value").isIntegralNumber()
                                ? list.items().get(key.at("/value/value").asInt() - 1)
                                : scope.resolve(key, list.aliases()))
                        .toList();
        List<JsonNode> windows = all.stream().filter(TimeWindows::isCall).toList();
        if (windows.size() > 1) {
            throw new Refusal(
                    windows.get(1), "a GROUP BY takes one window. Write a UNION ALL with a GROUP BY for each");
        }
        // The window decides whatever is computed from its bounds alone.
        List<JsonNode> keys = all.stream()
                .filter(key -> !TimeWindows.isCall(key)
                        && Syntax.nodes(key)
                                .noneMatch(node -> TimeWindows.boundOf(node).isPresent()))
                .toList();
        JsonNode having = scope.resolve(withAliases(select.path("having"), keys, scope, list, graph), list.aliases());
        return new GroupBy(
                keys,
                windows.isEmpty() ? null : windows.get(0),
                having,
                listed.isEmpty() ? select.path("select_list") : listed);
    }

    /** Outside aggregate functions, HAVING takes a name for an alias unless it is a key. */
    private static JsonNode withAliases(
            JsonNode having, List<JsonNode> keys, Scope scope, SelectList list, Graph graph) {
        return Trees.replaceOutsideSubqueries(
                having,
                node -> graph.syntax().isAggregate(node)
                        ? Optional.of(node)
                        : Optional.ofNullable(list.aliases().get(String.join(".", Syntax.columnPath(node))))
                                .filter(any -> keys.stream().noneMatch(key -> Trees.same(key, scope.resolve(node)))));
    }
}
