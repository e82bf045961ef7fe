package io.silt.internal.query.relation;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.sql.Syntax;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** The names that a FROM clause gives to the columns of some rows. DuckDB has checked that none in use is ambiguous. */
public record Scope(Relation rows, List<Name> names) {
    /** How a name can be used. */
    public enum Visibility {
        SHOWN,
        /** Only with its table's name, as a column of USING. */
        QUALIFIED,
        /** Not through a star, as {@code _source}. */
        NAMED
    }

    public record Name(String table, String column, JsonNode value, Visibility visibility) {
        public Name with(JsonNode otherValue, Visibility otherVisibility) {
            return new Name(table, column, otherValue, otherVisibility);
        }
    }

    public Scope {
        names = List.copyOf(names);
    }

    public Optional<Name> find(String column) {
        return names.stream()
                .filter(name -> name.visibility() != Visibility.QUALIFIED
                        && name.column().equalsIgnoreCase(column))
                .findFirst();
    }

    /** What {@code table.*} selects. */
    public List<Name> of(String table) {
        return names.stream()
                .filter(name ->
                        name.visibility() != Visibility.NAMED && name.table().equalsIgnoreCase(table))
                .toList();
    }

    /** What {@code *} selects. */
    public List<Name> shown() {
        return names.stream()
                .filter(name -> name.visibility() == Visibility.SHOWN)
                .toList();
    }

    /** The names that a SELECT may use, for the columns of a projection. Only those are added to it. */
    public List<Name> carriedBy(Projection projection, JsonNode select) {
        Set<String> words = Trees.words(select);
        boolean usesAll = Syntax.nodes(select)
                .anyMatch(node -> Syntax.is(node, "STAR")
                        || node.path("ref_type").asText().equals("NATURAL")
                        || (Syntax.columnPath(node).size() == 1
                                && !of(Syntax.columnPath(node).get(0)).isEmpty()));
        return names.stream()
                .filter(name -> usesAll || words.contains(lower(name.column())))
                .map(name -> name.with(projection.carry(name.value()), name.visibility()))
                .toList();
    }

    public JsonNode resolve(JsonNode tree) {
        return resolve(tree, Map.of());
    }

    /**
     * Puts its values in place of the names that this scope has, and leaves all others as they are.
     *
     * @param aliases what the select list names, in lower case. A column of the same name goes first
     */
    public JsonNode resolve(JsonNode tree, Map<String, JsonNode> aliases) {
        return resolve(tree, aliases, Set.of());
    }

    private JsonNode resolve(JsonNode tree, Map<String, JsonNode> aliases, Set<String> parameters) {
        return Syntax.rewrite(tree, node -> {
            if (node.has("node")) {
                return Optional.of(inSubquery(node));
            }
            if (!parameters.containsAll(Trees.parameters(node))) {
                Set<String> all = new HashSet<>(parameters);
                all.addAll(Trees.parameters(node));
                return Optional.of(resolve(node, aliases, all));
            }
            // In name.upper(), the parser takes the column for a schema.
            String receiver = Syntax.is(node, "FUNCTION") ? node.path("schema").asText() : "";
            if (!receiver.equals("main") && find(receiver).isPresent()) {
                ObjectNode call = node.deepCopy().put("schema", "").put("catalog", "");
                String table = node.path("catalog").asText();
                call.withArrayProperty("children")
                        .insert(0, table.isEmpty() ? Syntax.column(receiver) : Syntax.column(table, receiver));
                return Optional.of(resolve(call, aliases, parameters));
            }
            List<String> path = pathOf(node);
            return path.isEmpty() || parameters.contains(lower(path.get(0)))
                    ? Optional.empty()
                    : qualified(path).or(() -> bare(path, aliases)).map(value -> Trees.named(value, Trees.alias(node)));
        });
    }

    /** The parts of a reference as they are written. The last can be keys of a map, whose case matters. */
    private static List<String> pathOf(JsonNode node) {
        return Syntax.is(node, "COLUMN_REF") ? Trees.texts(node.path("column_names")) : List.of();
    }

    private static String lower(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    private JsonNode inSubquery(JsonNode subquery) {
        Set<String> ownTables = Syntax.nodes(subquery)
                .filter(node -> node.has("sample") && !node.has("select_list"))
                .map(table -> lower(Trees.tableAlias(table)))
                .collect(toSet());
        return Trees.replace(
                subquery,
                node -> Optional.of(pathOf(node))
                        .filter(path -> path.stream().limit(2).map(Scope::lower).noneMatch(ownTables::contains))
                        .flatMap(this::qualified));
    }

    private Optional<JsonNode> qualified(List<String> path) {
        // A lookup's name can have its layer before it.
        return IntStream.range(0, Math.min(2, path.size() - 1))
                .filter(table -> table == 0 || find(path.get(0)).isEmpty())
                .boxed()
                .flatMap(table -> names.stream()
                        .filter(name -> name.table().equalsIgnoreCase(path.get(table))
                                && name.column().equalsIgnoreCase(path.get(table + 1)))
                        .map(name -> Trees.field(name.value(), path.subList(table + 2, path.size()))))
                .findFirst();
    }

    private Optional<JsonNode> bare(List<String> path, Map<String, JsonNode> aliases) {
        List<JsonNode> wholeRow = of(path.get(0)).stream()
                .<JsonNode>map(name -> Trees.named(name.value(), name.column()))
                .toList();
        return find(path.get(0))
                .map(Name::value)
                .or(() -> Optional.ofNullable(aliases.get(lower(path.get(0)))))
                .or(() -> wholeRow.isEmpty() ? Optional.empty() : Optional.of(Trees.call("struct_pack", wholeRow)))
                .map(value -> Trees.field(value, path.subList(1, path.size())));
    }
}
