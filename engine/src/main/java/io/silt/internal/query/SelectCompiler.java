package io.silt.internal.query;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.OutputMode;
import io.silt.internal.operator.stateless.SqlOperator;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Projection;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Scope;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.TimeWindows;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.sql.Syntax;
import java.util.stream.Stream;

/** Compiles one SELECT, clause by clause in the order in which SQL applies them. */
record SelectCompiler(JsonNode select, QueryCompiler compiler, Graph graph) {
    /** {@code mode} is the table's if nothing but row-wise steps follow this SELECT. */
    Relation compile(OutputMode mode, boolean isOutermost) {
        boolean isDistinct = !select.path("modifiers").isEmpty();
        boolean groups = !select.path("group_expressions").isEmpty()
                || select.path("aggregate_handling").asText().equals("FORCE_AGGREGATES")
                || select.hasNonNull("having")
                || graph.syntax().hasAggregate(select.path("select_list"))
                || graph.syntax().hasAggregate(select.path("qualify"));
        boolean hasWindows = Trees.hasWindow(select.path("select_list")) || select.hasNonNull("qualify");
        OutputMode own = hasWindows || isDistinct ? OutputMode.APPEND : mode;

        FromClause from = new FromClause(select, compiler, graph);
        Scope scope = from.compile(groups ? OutputMode.APPEND : own);
        JsonNode clauses =
                TimeWindows.markBounds(select, column -> scope.find(column).isPresent(), graph.syntax());
        SelectList list = new SelectList(clauses.path("select_list"), scope, graph);
        if (isOutermost) {
            SqlOperator.requireUniqueNames(
                    list.items().stream().map(Trees::alias).toList());
        }
        Select rest = new Select(
                scope.rows(),
                list.items(),
                scope.resolve(from.filter(), list.aliases()),
                scope.resolve(clauses.path("qualify"), list.aliases()));
        requireNoStreams(Stream.concat(rest.results(), Stream.of(rest.filter(), select.path("having"))));
        if (groups) {
            rest = new Aggregation(GroupBy.of(clauses, scope, list, graph), rest, own, compiler, graph).compile();
        }
        if (hasWindows) {
            rest = new WindowFunctions(rest, graph).compile();
        }
        Projection result = new Projection(graph, rest.rows());
        rest.items().forEach(item -> result.output(item, Trees.alias(item)));
        Relation rows = result.build(rest.filter());
        return isDistinct ? SetOperations.distinct(rows, graph) : rows;
    }

    private void requireNoStreams(Stream<JsonNode> expressions) {
        expressions
                .flatMap(Syntax::nodes)
                .filter(node -> Syntax.is(node, "SUBQUERY") && graph.readsStream(node.path("subquery")))
                .findFirst()
                .ifPresent(subquery -> {
                    throw new Refusal(
                            subquery,
                            "this subquery reads a stream, which never ends. Write a join with bounds on the two times, "
                                    + "WHERE [NOT] EXISTS with such bounds, or a window function");
                });
    }
}
