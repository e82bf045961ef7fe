package io.silt.internal.query.join;

import static io.silt.internal.sql.Sql.quote;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.operator.join.JoinType;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Projection;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Scope;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.sql.Syntax;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Compiles a join of a stream with lookups or with a table function, which treats each row of the stream on its own. */
public record LookupJoin(JoinClause join, JsonNode select, Graph graph) {
    /** The stream is on the left. */
    public Scope withRight(Scope stream) {
        if (join.type().writesUnmatchedRight()) {
            throw keepsLookup();
        }
        return compile(stream, stream.resolve(join.node().path("right")), true);
    }

    /** The stream is on the right. */
    public Scope withLeft(Scope stream) {
        if (join.isAsof() || (join.type() != JoinType.INNER && join.type() != JoinType.RIGHT)) {
            throw keepsLookup();
        }
        return compile(stream, join.node().path("left").deepCopy(), false);
    }

    private Refusal keepsLookup() {
        return new Refusal(
                join.node(),
                "this join keeps the lookup's rows, which every batch would write again. Write FROM input LEFT JOIN the lookup");
    }

    private Scope compile(Scope stream, JsonNode lookup, boolean streamIsLeft) {
        ObjectNode rows = Trees.rows(Relation.ROWS);
        Map<Scope.Name, String> types =
                columns(lookup, Trees.join("INNER", rows, lookup, NullNode.instance), stream.rows());
        List<Scope.Name> own = List.copyOf(types.keySet());
        ObjectNode from = Trees.join(
                join.node().path("join_type").asText(),
                streamIsLeft ? rows : lookup,
                streamIsLeft ? lookup : rows,
                Trees.and(join.conditions(
                        streamIsLeft ? stream.names() : own, streamIsLeft ? own : stream.names(), stream::resolve)));
        if (join.isAsof()) {
            from.put("ref_type", "ASOF");
        }

        Projection projection = new Projection(graph, stream.rows());
        List<Scope.Name> carried = stream.carriedBy(projection, select);
        boolean usesAll = Syntax.nodes(select).anyMatch(node -> Syntax.is(node, "STAR"))
                || join.node().path("ref_type").asText().equals("NATURAL");
        Set<String> words = Trees.words(select);
        List<Scope.Name> added = own.stream()
                .filter(name -> join.type().writesPairs()
                        && (usesAll || words.contains(name.column().toLowerCase(Locale.ROOT))))
                .map(name -> name.with(
                        projection
                                .joined(name.value(), requireNonNull(types.get(name)), name.column())
                                .read(),
                        name.visibility()))
                .toList();
        return new Scope(
                projection.build(from, NullNode.instance),
                streamIsLeft ? join.names(carried, added) : join.names(added, carried));
    }

    /** The columns of a lookup, or of a join of several, with their types. A table without an alias is given one. */
    private Map<Scope.Name, String> columns(JsonNode lookup, JsonNode from, Relation rows) {
        Map<Scope.Name, String> types = new LinkedHashMap<>();
        if (Trees.type(lookup).equals("JOIN")) {
            types.putAll(columns(lookup.path("left"), from, rows));
            types.putAll(columns(lookup.path("right"), from, rows));
            return types;
        }
        String table = Trees.tableAlias(lookup).isEmpty()
                ? "lookup_" + lookup.path("query_location").asText()
                : Trees.tableAlias(lookup);
        ((ObjectNode) lookup).put("alias", table);
        graph.describe(graph.syntax().expression(quote(table) + ".*"), from, rows)
                .forEach(column -> types.put(
                        new Scope.Name(
                                table, column.getKey(), Syntax.column(table, column.getKey()), Scope.Visibility.SHOWN),
                        column.getValue()));
        return types;
    }
}
