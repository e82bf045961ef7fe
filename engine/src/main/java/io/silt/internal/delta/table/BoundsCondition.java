package io.silt.internal.delta.table;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Syntax;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Turns a condition on rows into one on {@link FileBounds}, which is false only for a file without such a row. */
public final class BoundsCondition {
    private static final String UNKNOWN = "true";
    private static final Set<String> CLOCKS = Set.of("current_date", "current_timestamp");
    private static final Pattern VOLATILE = Pattern.compile("random|.*uuid.*|nextval|currval|error");

    /** A column, or a function of it that keeps its order. */
    private record Operand(Column column, String cast) {
        String min() {
            return FileBounds.min(column) + cast;
        }

        String max() {
            return FileBounds.max(column) + cast;
        }
    }

    private final Schema schema;
    private final String alias;
    private final boolean alone;
    private final Session session;
    private final Set<Column> columns = new LinkedHashSet<>();

    /** {@code alone} says that no join can give the table's columns nulls of its own. */
    public BoundsCondition(Schema schema, String alias, boolean alone, Session session) {
        this.schema = schema;
        this.alias = alias;
        this.alone = alone;
        this.session = session;
    }

    /** The columns that the conditions so far need. */
    public List<Column> columns() {
        return List.copyOf(columns);
    }

    public String of(JsonNode node) {
        JsonNode left = node.path("left");
        JsonNode right = node.path("right");
        JsonNode first = node.at("/children/0");
        return switch (node.path("type").asText()) {
            case "CONJUNCTION_AND" ->
                node.path("children").valueStream().map(this::of).collect(joining(" AND ", "(", ")"));
            case "CONJUNCTION_OR" ->
                node.path("children").valueStream().map(this::of).collect(joining(" OR ", "(", ")"));
            case "COMPARE_EQUAL" -> equal(left, right);
            case "COMPARE_LESSTHAN" -> below(left, "<", right);
            case "COMPARE_LESSTHANOREQUALTO" -> below(left, "<=", right);
            case "COMPARE_GREATERTHAN" -> below(right, "<", left);
            case "COMPARE_GREATERTHANOREQUALTO" -> below(right, "<=", left);
            case "COMPARE_BETWEEN" ->
                "(%s AND %s)"
                        .formatted(
                                below(node.path("lower"), "<=", node.path("input")),
                                below(node.path("input"), "<=", node.path("upper")));
            case "COMPARE_IN" ->
                node.path("children")
                        .valueStream()
                        .skip(1)
                        .map(item -> equal(first, item))
                        .collect(joining(" OR ", "(", ")"));
            case "OPERATOR_IS_NULL" ->
                operand(first)
                        .filter(any -> alone)
                        .map(each -> FileBounds.mayHoldNull(each.column()))
                        .orElse(UNKNOWN);
            case "OPERATOR_IS_NOT_NULL" ->
                operand(first)
                        .map(each -> FileBounds.mayHoldValue(each.column()))
                        .orElse(UNKNOWN);
            default -> UNKNOWN;
        };
    }

    private String equal(JsonNode left, JsonNode right) {
        return "(" + below(left, "<=", right) + " AND " + below(right, "<=", left) + ")";
    }

    private String below(JsonNode low, String operator, JsonNode high) {
        String form = "(%s AND coalesce(%s " + operator + " %s, true))";
        return operand(low)
                .flatMap(each -> constant(high, each)
                        .map(value -> form.formatted(FileBounds.mayHoldValue(each.column()), each.min(), value)))
                .or(() -> operand(high)
                        .flatMap(each -> constant(low, each)
                                .map(value ->
                                        form.formatted(FileBounds.mayHoldValue(each.column()), value, each.max()))))
                .orElse(UNKNOWN);
    }

    private Optional<Operand> operand(JsonNode node) {
        if (Syntax.is(node, "CAST")
                && node.at("/cast_type").toString().toUpperCase(Locale.ROOT).contains("\"DATE\"")) {
            return operand(node.path("child"))
                    .filter(each -> each.column().type() == DataType.Primitive.TIMESTAMP)
                    .map(each -> new Operand(each.column(), "::DATE"));
        }
        List<String> path = Syntax.columnPath(node);
        boolean own = path.size() == 1 || (path.size() == 2 && path.get(0).equalsIgnoreCase(alias));
        Optional<Column> column = own ? schema.find(path.get(path.size() - 1)) : Optional.empty();
        column.ifPresent(columns::add);
        return column.map(each -> new Operand(each, ""));
    }

    private Optional<String> constant(JsonNode node, Operand comparedWith) {
        boolean varies = Syntax.nodes(node)
                .anyMatch(part -> Syntax.is(part, "SUBQUERY")
                        || Syntax.is(part, "COLLATE")
                        || VOLATILE.matcher(Syntax.functionName(part)).matches()
                        || !CLOCKS.containsAll(Syntax.columnPath(part)));
        if (varies) {
            return Optional.empty();
        }
        String sql = new Syntax(session).render(node);
        // Compared with anything else, text is converted, and its order is lost.
        return Optional.of(sql)
                .filter(any -> comparedWith.column().type() != DataType.Primitive.STRING
                        || session.describe("SELECT " + sql).get(0).getValue().equals("VARCHAR"));
    }
}
