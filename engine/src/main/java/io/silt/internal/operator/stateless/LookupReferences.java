package io.silt.internal.operator.stateless;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.operator.Lookups;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.sql.Syntax;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Finds the lookups in a query's syntax tree, and puts placeholders in their stead for each batch to fill. */
public final class LookupReferences {
    private static final Pattern FILE_READER =
            Pattern.compile("read_(csv|json|ndjson|parquet|text|blob)\\w*|parquet_scan");
    private static final Pattern FILE_NAME = Pattern.compile("(?i).*\\.(csv|tsv|json|jsonl|ndjson|parquet)(\\.gz)?");

    private interface Lookup {
        String query(Lookups lookups, Session session);
    }

    private final Map<String, Lookup> tables = new LinkedHashMap<>();
    private final Map<String, String> files = new LinkedHashMap<>();

    /** Rewrites the tree in place. The names in {@code streams} are no lookups. */
    public LookupReferences(ObjectNode query, Set<String> streams) {
        Set<String> own = Syntax.nodes(query)
                .flatMap(node -> node.at("/cte_map/map").valueStream())
                .map(cte -> cte.path("key").asText().toLowerCase(Locale.ROOT))
                .collect(Collectors.toCollection(HashSet::new));
        own.addAll(streams);
        for (ObjectNode node : Syntax.nodes(query).toList()) {
            String type = node.path("type").asText();
            if (type.equals("BASE_TABLE") && !own.contains(nameOf(node).toLowerCase(Locale.ROOT))) {
                replaceTable(query, node);
            } else if (type.equals("TABLE_FUNCTION")) {
                replaceFunction(node);
            }
        }
    }

    boolean isEmpty() {
        return tables.isEmpty() && files.isEmpty();
    }

    public static String nameOf(JsonNode table) {
        return Stream.of("catalog_name", "schema_name", "table_name")
                .map(part -> table.path(part).asText())
                .filter(part -> !part.isEmpty())
                .collect(joining("."));
    }

    private static boolean isFile(JsonNode table) {
        return table.path("schema_name").asText().isEmpty()
                && FILE_NAME.matcher(nameOf(table)).matches();
    }

    /** What a query calls a table that has no alias: its name without the layer, or a file's without folder and ending. */
    public static String ownName(JsonNode table) {
        String name = table.path("table_name").asText();
        return isFile(table) ? name.replaceAll(".*/|\\..*", "") : name;
    }

    private void replaceTable(ObjectNode query, ObjectNode table) {
        String name = nameOf(table);
        if (isFile(table)) {
            placeholder(table, ownName(table), (lookups, session) -> "FROM " + Sql.file(lookups.file(session, name)));
            return;
        }
        // The placeholder has no schema, so silver.devices.id becomes devices.id.
        Syntax.nodes(query)
                .filter(node -> Syntax.columnPath(node).size() > 2
                        && String.join(".", Syntax.columnPath(node).subList(0, 2))
                                .equalsIgnoreCase(name))
                .toList()
                .forEach(node -> ((ArrayNode) node.path("column_names")).remove(0));
        placeholder(table, ownName(table), (lookups, session) -> lookups.table(session, name));
    }

    private void replaceFunction(ObjectNode table) {
        String function = Syntax.functionName(table.path("function"));
        if (!function.equals("delta_scan") && !FILE_READER.matcher(function).matches()) {
            return;
        }
        JsonNode constant = table.at("/function/children/0/value");
        if (!constant.path("value").isTextual()) {
            throw new IllegalArgumentException(function + " takes one path here, in single quotes");
        }
        String address = constant.path("value").asText();
        if (function.equals("delta_scan")) {
            placeholder(table, function, (lookups, session) -> lookups.delta(session, address));
        } else {
            String marker = UUID.randomUUID().toString();
            files.put(marker, address);
            ((ObjectNode) constant).put("value", marker);
        }
    }

    private void placeholder(ObjectNode table, String defaultAlias, Lookup lookup) {
        String name = "_silt_lookup" + tables.size();
        tables.put(name, lookup);
        table.retain("alias", "column_name_alias", "sample")
                .put("type", "BASE_TABLE")
                .put("table_name", name);
        if (table.path("alias").asText().isEmpty()) {
            table.put("alias", defaultAlias);
        }
    }

    /** Reads the lookups once. The result completes a rendered query with them and with the rows of its input. */
    public BinaryOperator<String> resolve(Lookups lookups, Session session) {
        String others = tables.entrySet().stream()
                .map(table -> ", " + table.getKey() + " AS (" + table.getValue().query(lookups, session) + ")")
                .collect(joining());
        UnaryOperator<String> withFiles = withFiles(lookups, session);
        return (query, input) -> "WITH %s AS (%s)%s SELECT * FROM (%s)"
                .formatted(SqlOperator.INPUT, input, others, withFiles.apply(query));
    }

    /** The names and types of the rendered query's columns, as it gives them. */
    List<Map.Entry<String, String>> describe(String query, String input, Lookups lookups, Session session) {
        Map<String, String> relations = new LinkedHashMap<>(Map.of(SqlOperator.INPUT, input));
        tables.forEach((name, lookup) -> relations.put(name, lookup.query(lookups, session)));
        relations.forEach((name, rows) -> session.execute("CREATE OR REPLACE TEMP VIEW " + name + " AS " + rows));
        return session.describe(withFiles(lookups, session).apply(query));
    }

    private UnaryOperator<String> withFiles(Lookups lookups, Session session) {
        String[] markers = files.keySet().stream().map(Sql::literal).toArray(String[]::new);
        String[] paths = files.values().stream()
                .map(address -> Sql.file(lookups.file(session, address)))
                .toArray(String[]::new);
        return query -> StringUtils.replaceEach(query, markers, paths);
    }
}
