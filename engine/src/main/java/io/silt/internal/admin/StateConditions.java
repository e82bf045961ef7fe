package io.silt.internal.admin;

import static io.silt.internal.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.operator.OperatorState;
import io.silt.internal.sql.QueryException;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Syntax;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Puts conditions on a table's rows in terms of its state, whose columns can have other names. The state's alias is {@code state}. */
record StateConditions(OperatorState state, Session session) {
    /** Empty if the state lacks some of the condition's columns. */
    Optional<String> meeting(String condition) {
        Syntax syntax = new Syntax(session);
        List<JsonNode> forms = List.of(syntax.expression(condition));
        for (String name : state.names().keySet()) {
            forms = forms.stream()
                    .flatMap(form -> Syntax.mentions(form, name)
                            ? columnsOf(name).stream().map(column -> renamed(form, name, column))
                            : Stream.of(form))
                    .toList();
        }
        return forms.stream()
                .map(syntax::render)
                .filter(this::binds)
                .reduce((first, second) -> first + " OR " + second)
                .map(any -> "(" + any + ")");
    }

    /** Whether the state may hold values of any column of a condition. */
    boolean sharesColumnsWith(String condition) {
        JsonNode tree = new Syntax(session).expression(condition);
        // What a query has computed from a column cannot be traced back to it.
        return !state.names().isEmpty()
                || session.describe(state.table().template()).stream()
                        .anyMatch(column -> Syntax.mentions(tree, column.getKey()));
    }

    /** Whether a group is among some rows of the table. */
    String isAmong(Session.Table rows) {
        return state.keys().stream()
                .map(key -> " AND deleted.%s IS NOT DISTINCT FROM state.%s"
                        .formatted(quote(key), quote(columnsOf(key).get(0))))
                .collect(joining("", "EXISTS (FROM " + rows + " deleted WHERE true", ")"));
    }

    private List<String> columnsOf(String name) {
        return state.names().getOrDefault(name, List.of(name));
    }

    private static JsonNode renamed(JsonNode condition, String name, String column) {
        return Syntax.rewrite(condition, node -> {
            List<String> path = Syntax.columnPath(node);
            return path.isEmpty() || !path.get(0).equalsIgnoreCase(name)
                    ? Optional.empty()
                    : Optional.of(Syntax.column(Stream.concat(
                                    Stream.of("state", column), path.stream().skip(1))
                            .toArray(String[]::new)));
        });
    }

    private boolean binds(String condition) {
        try {
            return !session.describe("FROM (" + state.table().template() + ") state WHERE " + condition)
                    .isEmpty();
        } catch (QueryException e) {
            return false;
        }
    }
}
