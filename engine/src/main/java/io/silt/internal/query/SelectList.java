package io.silt.internal.query;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Scope;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/** A select list with its stars expanded, its names resolved and an alias on each item. */
final class SelectList {
    private final Graph graph;
    private final Scope scope;
    private final List<JsonNode> items = new ArrayList<>();
    private final Map<String, JsonNode> aliases = new HashMap<>();

    SelectList(JsonNode written, Scope scope, Graph graph) {
        this.graph = graph;
        this.scope = scope;
        written.forEach(this::add);
    }

    List<JsonNode> items() {
        return Collections.unmodifiableList(items);
    }

    /** The items that the query itself has named, by that name in lower case. */
    Map<String, JsonNode> aliases() {
        return Collections.unmodifiableMap(aliases);
    }

    private void add(JsonNode item) {
        Optional<ObjectNode> star = Syntax.outsideSubqueries(item)
                .filter(node -> Syntax.is(node, "STAR"))
                .findFirst();
        if (star.isPresent()) {
            expand(item, star.get());
            return;
        }
        JsonNode resolved = scope.resolve(item, aliases);
        if (Syntax.functionName(item).equals("unnest")
                && item.path("children").size() == 1
                && isStruct(resolved.at("/children/0"))) {
            items.addAll(fields(resolved.at("/children/0")));
            return;
        }
        items.add(Trees.named(resolved, nameOf(item)));
        if (!Trees.alias(item).isEmpty()) {
            aliases.put(Trees.alias(item).toLowerCase(Locale.ROOT), resolved);
        }
    }

    private String nameOf(JsonNode item) {
        if (!Trees.alias(item).isEmpty()) {
            return Trees.alias(item);
        }
        if (!Syntax.is(item, "COLUMN_REF")) {
            return StringUtils.substring(graph.syntax().render(item), 1, -1);
        }
        String written = item.path("column_names")
                .path(item.path("column_names").size() - 1)
                .asText();
        return scope.names().stream()
                .map(Scope.Name::column)
                .filter(written::equalsIgnoreCase)
                .findFirst()
                .orElse(written);
    }

    private void expand(JsonNode item, ObjectNode star) {
        if (star.path("columns").asBoolean() || !item.equals(star)) {
            throw new Refusal(
                    star,
                    "COLUMNS and patterns of names are for 'sql'. Name the columns, or use * with EXCLUDE, REPLACE or RENAME");
        }
        String table = star.path("relation_name").asText();
        List<Scope.Name> names = table.isEmpty() ? scope.shown() : scope.of(table);
        if (names.isEmpty()) {
            names = fields(scope.resolve(Syntax.column(table))).stream()
                    .map(field -> new Scope.Name(table, Trees.alias(field), field, Scope.Visibility.SHOWN))
                    .toList();
        }
        names.stream()
                .filter(name -> !isExcluded(name, star))
                .map(name -> itemFor(name, star))
                .forEach(items::add);
    }

    private static boolean isExcluded(Scope.Name name, JsonNode star) {
        return Trees.texts(star.path("exclude_list")).stream().anyMatch(name.column()::equalsIgnoreCase)
                || star.path("qualified_exclude_list").valueStream().anyMatch(excluded -> matches(excluded, name));
    }

    private static boolean matches(JsonNode qualified, Scope.Name name) {
        String table = qualified.path("table").asText();
        return qualified.path("column").asText().equalsIgnoreCase(name.column())
                && (table.isEmpty() || table.equalsIgnoreCase(name.table()));
    }

    private JsonNode itemFor(Scope.Name name, JsonNode star) {
        JsonNode value = star.path("replace_list")
                .valueStream()
                .filter(entry -> entry.path("key").asText().equalsIgnoreCase(name.column()))
                .map(entry -> scope.resolve(entry.path("value"), aliases))
                .findFirst()
                .orElse(name.value());
        return Trees.named(
                value,
                star.path("rename_list")
                        .valueStream()
                        .filter(entry -> matches(entry.path("key"), name))
                        .map(entry -> entry.path("value").asText())
                        .findFirst()
                        .orElse(name.column()));
    }

    private boolean isStruct(JsonNode expression) {
        return scope.rows().suffices(expression)
                && graph.typeOf(expression, scope.rows()).matches("STRUCT\\(.*\\)");
    }

    private List<JsonNode> fields(JsonNode struct) {
        return graph.describe(Trees.call("unnest", List.of(struct)), Trees.rows(Relation.ROWS), scope.rows()).stream()
                .<JsonNode>map(field -> Trees.named(Trees.field(struct, List.of(field.getKey())), field.getKey()))
                .toList();
    }
}
