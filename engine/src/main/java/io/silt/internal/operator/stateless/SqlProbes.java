package io.silt.internal.operator.stateless;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.operator.errors.Probe;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Syntax;
import io.silt.internal.util.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/** Finds the places where a user's query evaluates expressions on the input's rows, by cutting its syntax tree short. */
final class SqlProbes {
    private static final String ITEMS = "_silt_items";

    private final String key;
    private final ObjectNode query;
    private final Syntax syntax;
    private final BinaryOperator<String> complete;
    private final ArrayNode commonTables = Json.MAPPER.createArrayNode();

    /**
     * @param query after {@link RowWiseRewrite}
     * @param complete given a query over {@code input} and rows for it, one that runs
     */
    SqlProbes(String key, ObjectNode query, Syntax syntax, BinaryOperator<String> complete) {
        this.key = key;
        this.query = query;
        this.syntax = syntax;
        this.complete = complete;
        innermostFirst(query).forEach(node -> node.at("/cte_map/map").forEach(commonTables::add));
    }

    private static Stream<JsonNode> innermostFirst(JsonNode tree) {
        return Stream.concat(tree.valueStream().flatMap(SqlProbes::innermostFirst), Stream.of(tree));
    }

    /** For each SELECT over the input: its joins, its WHERE, and then its select list. */
    List<Probe> probes() {
        List<Probe> probes = new ArrayList<>();
        for (JsonNode select :
                innermostFirst(query).filter(SqlProbes::readsInput).toList()) {
            JsonNode from = select.path("from_table");
            addJoins(from, probes);
            // Later expressions can use the names of earlier ones.
            List<JsonNode> named = select.path("select_list")
                    .valueStream()
                    .filter(item -> !item.path("alias").asText().isEmpty()
                            && Syntax.outsideSubqueries(item)
                                    .noneMatch(node -> Syntax.functionName(node).equals("unnest")))
                    .toList();
            JsonNode where = select.path("where_clause");
            probes.add(probe(select(named, from), Stream.of(where), true));
            probes.add(probe(
                    select(named, from).set("where_clause", where),
                    select.path("select_list").valueStream().flatMap(SqlProbes::computed),
                    false));
        }
        return probes;
    }

    private static boolean readsInput(JsonNode node) {
        return node.path("select_list")
                .valueStream()
                .anyMatch(item -> Syntax.columnPath(item).contains(Lineage.COLUMN));
    }

    private static Stream<JsonNode> computed(JsonNode item) {
        return Syntax.is(item, "STAR")
                ? item.path("replace_list").valueStream().map(entry -> entry.path("value"))
                : Stream.of(item);
    }

    /** The probe of the side without the input's rows does not bind, and so is left out later. */
    private void addJoins(JsonNode table, List<Probe> probes) {
        if (table.path("type").asText().equals("JOIN")) {
            List<JsonNode> sides = List.of(table.path("left"), table.path("right"));
            sides.forEach(side -> addJoins(side, probes));
            for (JsonNode side : sides) {
                probes.add(probe(
                        select(List.of(), side),
                        Stream.concat(
                                Stream.of(table.path("condition")),
                                table.at("/right/function/children").valueStream()),
                        false));
            }
        }
    }

    private Probe probe(ObjectNode select, Stream<JsonNode> expressions, boolean filters) {
        select.withArrayProperty("select_list").add(Syntax.column(ITEMS));
        String template = syntax.renderQuery(select);
        return new Probe(
                expressions
                        .filter(node -> node.isObject() && !Syntax.is(node, "COLUMN_REF"))
                        .map(node -> syntax.render(node.<ObjectNode>deepCopy().put("alias", "")))
                        // As in a WHERE, CASE stops at the first operand of AND that is false.
                        .map(sql -> new Probe.Expression(
                                Probe.Expression.rendered(key, sql).name(),
                                filters ? "CASE WHEN " + sql + " THEN 1 END" : sql))
                        .toList(),
                (rows, items) -> complete.apply(template.replace(ITEMS, items), rows));
    }

    /** A query for each FROM clause and each subquery. Joins become full joins, so that both sides are read. */
    List<String> tables(String rows) {
        return Syntax.nodes(query.deepCopy()).toList().stream()
                .flatMap(node -> Syntax.is(node, "SUBQUERY")
                        ? Stream.of(Json.object().put("type", "SUBQUERY").set("subquery", node.path("subquery")))
                        : Stream.of(node.path("from_table")))
                .filter(from -> from.isObject() && !from.path("type").asText().equals("EMPTY"))
                .map(from -> {
                    Syntax.nodes(from)
                            .filter(join -> join.hasNonNull("condition")
                                    || !join.path("using_columns").isEmpty())
                            .forEach(join -> join.put("join_type", "FULL"));
                    return complete.apply(syntax.renderQuery(select(List.of(syntax.expression("*")), from)), rows);
                })
                .toList();
    }

    private ObjectNode select(List<JsonNode> items, JsonNode from) {
        ObjectNode select = syntax.query("SELECT 1");
        select.putArray("select_list").addAll(items);
        select.withObjectProperty("cte_map").set("map", commonTables);
        return select.set("from_table", from);
    }
}
