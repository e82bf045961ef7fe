package io.silt.internal.query.syntax;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.operator.stateless.LookupReferences;
import io.silt.internal.pipeline.step.QuerySpec;
import io.silt.internal.sql.Syntax;
import io.silt.internal.util.Json;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads and builds parts of DuckDB's syntax trees. */
public final class Trees {
    private Trees() {}

    public static String type(JsonNode node) {
        return node.path("type").asText();
    }

    public static String alias(JsonNode node) {
        return node.path("alias").asText();
    }

    /** A copy under another name. An alias also names the field of a struct, and a named argument. */
    public static ObjectNode named(JsonNode node, String alias) {
        return node.<ObjectNode>deepCopy().put("alias", alias);
    }

    public static List<JsonNode> list(JsonNode array) {
        return array.valueStream().toList();
    }

    public static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).toList();
    }

    /** A form in which two expressions are equal if they differ only in their name and in where they were written. */
    private static JsonNode canonical(JsonNode expression) {
        ObjectNode copy = named(expression, "");
        for (ObjectNode node : Syntax.nodes(copy).toList()) {
            // A node that Silt has built lacks the properties that are empty.
            node.remove("query_location");
            node.removeIf(property -> property.isNull()
                    || (property.isTextual() && property.asText().isEmpty()));
        }
        return copy;
    }

    /** The operands of a condition's outermost ANDs; none if there is no condition. */
    public static List<JsonNode> conjuncts(JsonNode condition) {
        if (type(condition).equals("CONJUNCTION_AND")) {
            return condition
                    .path("children")
                    .valueStream()
                    .flatMap(child -> conjuncts(child).stream())
                    .toList();
        }
        return condition.isObject() ? List.of(condition) : List.of();
    }

    /** All of some conditions; JSON's null if there are none. */
    public static JsonNode and(List<JsonNode> conditions) {
        if (conditions.size() < 2) {
            return conditions.isEmpty() ? NullNode.instance : conditions.get(0);
        }
        return operator("CONJUNCTION", "CONJUNCTION_AND", conditions);
    }

    public static JsonNode coalesce(JsonNode first, JsonNode second) {
        return operator("OPERATOR", "OPERATOR_COALESCE", List.of(first, second));
    }

    private static ObjectNode operator(String expressionClass, String type, List<JsonNode> children) {
        ObjectNode node = Json.object().put("class", expressionClass).put("type", type);
        node.putArray("children").addAll(children);
        return node;
    }

    public static JsonNode compare(String type, JsonNode left, JsonNode right) {
        return Json.object()
                .put("class", "COMPARISON")
                .put("type", type)
                .<ObjectNode>set("left", left)
                .set("right", right);
    }

    /** An expression from SQL in which {@code $1} and so on stand for other expressions. */
    public static JsonNode fill(Syntax syntax, String template, JsonNode... parts) {
        return replace(
                syntax.expression(template),
                node -> Syntax.is(node, "PARAMETER")
                        ? Optional.of(
                                parts[Integer.parseInt(node.path("identifier").asText()) - 1])
                        : Optional.empty());
    }

    /** Like {@link Syntax#rewrite}, but a replacement takes the alias of what it replaces. */
    public static JsonNode replace(JsonNode tree, Function<ObjectNode, Optional<JsonNode>> replacement) {
        return Syntax.rewrite(tree, node -> replacement.apply(node).map(other -> named(other, alias(node))));
    }

    public static ObjectNode table(String name) {
        return Json.object().put("type", "BASE_TABLE").put("table_name", name);
    }

    public static ObjectNode subquery(JsonNode query) {
        ObjectNode table = Json.object().put("type", "SUBQUERY");
        table.putObject("subquery").set("node", query);
        return table;
    }

    /** A join of two tables. Without a condition it is a cross join. */
    public static ObjectNode join(String type, JsonNode left, JsonNode right, JsonNode condition) {
        ObjectNode join = Json.object()
                .put("type", "JOIN")
                .put("join_type", type)
                .put("ref_type", condition.isObject() ? "REGULAR" : "CROSS");
        return join.<ObjectNode>set("left", left)
                .<ObjectNode>set("right", right)
                .set("condition", condition);
    }

    public static ObjectNode select(Syntax syntax, List<JsonNode> items, JsonNode from) {
        ObjectNode select = syntax.query("SELECT 1");
        select.putArray("select_list").addAll(items);
        return select.set("from_table", from);
    }

    /** Whether an expression has the same value for every row. */
    public static boolean isConstant(JsonNode expression) {
        return Syntax.nodes(expression).noneMatch(node -> Syntax.is(node, "COLUMN_REF") || Syntax.is(node, "SUBQUERY"));
    }

    public static boolean hasWindow(JsonNode expression) {
        return Syntax.outsideSubqueries(expression).anyMatch(node -> Syntax.is(node, "WINDOW"));
    }

    /** Whether two nodes are the same expression. */
    public static boolean same(JsonNode first, JsonNode second) {
        return first.has("class")
                && type(first).equals(type(second))
                && canonical(first).equals(canonical(second));
    }

    public static JsonNode call(String function, List<JsonNode> arguments) {
        ObjectNode call = operator("FUNCTION", "FUNCTION", arguments).put("function_name", function);
        call.putObject("order_bys").put("type", "ORDER_MODIFIER").putArray("orders");
        return call;
    }

    /** A field of a struct, by its path. */
    public static JsonNode field(JsonNode struct, List<String> path) {
        JsonNode value = struct;
        for (String field : path) {
            ObjectNode name = Json.object().put("class", "CONSTANT").put("type", "VALUE_CONSTANT");
            name.putObject("value")
                    .put("is_null", false)
                    .put("value", field)
                    .putObject("type")
                    .put("id", "VARCHAR");
            value = operator("OPERATOR", "STRUCT_EXTRACT", List.of(named(value, ""), name));
        }
        return value;
    }

    /** The table {@code input} of a row-wise query, under another name. */
    public static ObjectNode rows(String alias) {
        return table(QuerySpec.INPUT).put("alias", alias);
    }

    /** The name of the table that a node reads, in lower case; empty for any other node. */
    public static String tableName(JsonNode node) {
        return type(node).equals("BASE_TABLE") ? LookupReferences.nameOf(node).toLowerCase(Locale.ROOT) : "";
    }

    /** The name by which a query refers to a table in its FROM clause; empty if it has none. */
    public static String tableAlias(JsonNode table) {
        return Stream.of(alias(table), LookupReferences.ownName(table), Syntax.functionName(table.path("function")))
                .filter(name -> !name.isEmpty())
                .findFirst()
                .orElse("");
    }

    /** The parameters of the lambdas that a call is given, in lower case. Elsewhere, an arrow reads JSON. */
    public static Set<String> parameters(JsonNode call) {
        return call.path("children")
                .valueStream()
                .filter(argument -> Syntax.is(argument, "LAMBDA") && !Syntax.is(argument.path("expr"), "CONSTANT"))
                .flatMap(lambda -> Syntax.nodes(lambda.path("lhs")))
                .flatMap(node -> Syntax.columnPath(node).stream())
                .collect(toSet());
    }

    /** Every text in a tree, in lower case. */
    public static Set<String> words(JsonNode tree) {
        return tree.isTextual()
                ? Set.of(tree.asText().toLowerCase(Locale.ROOT))
                : tree.valueStream().flatMap(child -> words(child).stream()).collect(toSet());
    }

    /** Like {@link #replace}, but leaves the queries of subqueries as they are. */
    public static JsonNode replaceOutsideSubqueries(
            JsonNode tree, Function<ObjectNode, Optional<JsonNode>> replacement) {
        return Syntax.rewrite(
                tree,
                node -> node.has("node")
                        ? Optional.of(node)
                        : replacement.apply(node).map(other -> named(other, alias(node))));
    }
}
