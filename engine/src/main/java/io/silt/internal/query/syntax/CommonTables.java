package io.silt.internal.query.syntax;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.operator.stateless.LookupReferences;
import io.silt.internal.sql.Syntax;
import io.silt.internal.util.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Puts the queries of WITH in the places that name them, so that a part of a query means the same wherever it is moved. */
public final class CommonTables {
    private CommonTables() {}

    /** All places that name one query get the same object, so that it need be compiled only once. */
    public static JsonNode inline(JsonNode query) {
        return inline(query, Map.of());
    }

    private static JsonNode inline(JsonNode tree, Map<String, JsonNode> visible) {
        return Syntax.rewrite(tree, node -> {
            if (!node.at("/cte_map/map").isEmpty()) {
                return Optional.of(withoutWith(node, visible));
            }
            return Optional.of(node)
                    .filter(table -> Trees.type(table).equals("BASE_TABLE"))
                    .map(table -> visible.get(LookupReferences.nameOf(table).toLowerCase(Locale.ROOT)))
                    .map(definition -> reference(node, definition));
        });
    }

    private static JsonNode withoutWith(ObjectNode query, Map<String, JsonNode> outer) {
        Map<String, JsonNode> visible = new HashMap<>(outer);
        for (JsonNode entry : query.at("/cte_map/map")) {
            ObjectNode definition = entry.deepCopy();
            ObjectNode holder = (ObjectNode) definition.at("/value/query");
            holder.set("node", inline(holder.path("node"), visible));
            visible.put(entry.path("key").asText().toLowerCase(Locale.ROOT), definition);
        }
        ObjectNode body = query.deepCopy();
        body.withObjectProperty("cte_map").putArray("map");
        return inline(body, visible);
    }

    private static JsonNode reference(ObjectNode table, JsonNode definition) {
        JsonNode query = definition.at("/value/query/node");
        ObjectNode subquery =
                Trees.subquery(Trees.type(query).equals("RECURSIVE_CTE_NODE") ? selectingAll(definition) : query);
        subquery.put(
                "alias", Trees.alias(table).isEmpty() ? table.path("table_name").asText() : Trees.alias(table));
        List<JsonNode> given = Trees.list(table.path("column_name_alias"));
        subquery.putArray("column_name_alias")
                .addAll(given)
                .addAll(definition
                        .at("/value/aliases")
                        .valueStream()
                        .skip(given.size())
                        .toList());
        return subquery.<ObjectNode>set("sample", table.path("sample"))
                .set("query_location", table.path("query_location"));
    }

    /** A recursive query needs its name. */
    private static JsonNode selectingAll(JsonNode definition) {
        ObjectNode select = Json.object().put("type", "SELECT_NODE").put("aggregate_handling", "STANDARD_HANDLING");
        select.putObject("cte_map").putArray("map").add(definition);
        select.putArray("select_list").addObject().put("class", "STAR").put("type", "STAR");
        return select.set("from_table", Trees.table(definition.path("key").asText()));
    }
}
