package io.silt.internal.query.relation;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.operator.Binder;
import io.silt.internal.operator.StatefulOperator;
import io.silt.internal.operator.stateless.SqlOperator;
import io.silt.internal.pipeline.step.QuerySpec;
import io.silt.internal.query.graph.StatefulNode;
import io.silt.internal.query.syntax.Constants;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.query.time.TimeColumn;
import io.silt.internal.query.time.TimeExpressions;
import io.silt.internal.schema.TypeParser;
import io.silt.internal.sql.Syntax;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A query's graph while it is being built, and what DuckDB says of expressions over its steps. */
public final class Graph {
    private final QuerySpec spec;
    private final JsonNode query;
    private final Binder binder;
    private final List<StatefulNode> steps = new ArrayList<>();
    private final Map<String, String> storedTypes = new HashMap<>();
    private final List<List<Value>> stepInputs = new ArrayList<>();

    public Graph(QuerySpec spec, JsonNode query, Binder binder) {
        this.spec = spec;
        this.query = query;
        this.binder = binder;
    }

    public QuerySpec spec() {
        return spec;
    }

    public Binder binder() {
        return binder;
    }

    public Syntax syntax() {
        return binder.syntax();
    }

    public Constants constants() {
        return new Constants(binder.session(), binder.syntax());
    }

    /** The stateful steps so far, each after those that it reads. */
    public List<StatefulNode> steps() {
        return Collections.unmodifiableList(steps);
    }

    /** The columns that a step is given. */
    public List<Value> inputOf(StatefulNode step) {
        return stepInputs.get(step.number() - 1);
    }

    /** Adds a stateful step. {@code reads} is what {@link Projection#describe} says of its inputs. */
    public StatefulNode add(StatefulOperator operator, List<Relation> inputs, String reads) {
        StatefulNode step = new StatefulNode(
                steps.size() + 1, operator, inputs.stream().map(Relation::node).toList(), reads);
        steps.add(step);
        stepInputs.add(inputs.stream().flatMap(input -> input.values().stream()).toList());
        return step;
    }

    /** Whether any part of a tree reads a stream, and not only lookups. */
    public boolean readsStream(JsonNode tree) {
        return Syntax.nodes(tree).anyMatch(node -> spec.names().contains(Trees.tableName(node)));
    }

    /** Whether the query has a column's name in it. Otherwise only a star can select that column. */
    boolean names(String column) {
        return Syntax.mentions(query, column);
    }

    /** A column of which nothing is known but its type. */
    public Value value(String column, String type) {
        JsonNode stored = Syntax.column(Relation.ROWS, column);
        JsonNode read = type.equals(Value.NULL_TYPE) || type.equals(storedType(type)) ? stored : cast(stored, type);
        return new Value(column, type, read, null, null, null);
    }

    /** The type in which steps hand on a value. */
    public String storedType(String type) {
        return storedTypes.computeIfAbsent(type, absent -> {
            try {
                return typeOf("NULL::" + TypeParser.stored(type).sql());
            } catch (IllegalArgumentException notInDelta) {
                return type.equals(Value.NULL_TYPE) ? "INTEGER" : "VARCHAR";
            }
        });
    }

    /** An expression of a type, in the form in which steps hand it on. */
    public JsonNode stored(JsonNode expression, String type) {
        return storedType(type).equals("VARCHAR") && !type.equals("VARCHAR") ? cast(expression, "VARCHAR") : expression;
    }

    public JsonNode cast(JsonNode expression, String type) {
        return Trees.fill(syntax(), "CAST($1 AS " + type + ")", expression);
    }

    /** The type of the first column of a SELECT with this list, and whatever follows it. */
    public String typeOf(String selected) {
        return binder.session().describe("SELECT " + selected).get(0).getValue();
    }

    public String typeOf(JsonNode expression, Relation rows) {
        if (Syntax.is(expression, "CONSTANT") && expression.at("/value/is_null").asBoolean()) {
            return Value.NULL_TYPE;
        }
        return rows.readBy(expression).map(Value::type).orElseGet(() -> {
            List<Map.Entry<String, String>> columns = describe(expression, Trees.rows(Relation.ROWS), rows);
            if (columns.size() > 1) {
                throw new Refusal(expression, "this gives several columns. Select each by its name");
            }
            return columns.get(0).getValue();
        });
    }

    /** The names and types of what an item selects from some table, in which {@code input} stands for the rows. */
    public List<Map.Entry<String, String>> describe(JsonNode item, JsonNode from, Relation rows) {
        return SqlOperator.describe(
                Trees.select(syntax(), List.of(item), from), rows.node().rows().noRows(), binder);
    }

    /** The time of an expression over some rows, if the watermark settles it. */
    public Optional<TimeColumn> timeOf(JsonNode expression, Relation rows) {
        return new TimeExpressions(
                        node -> Relation.columnOf(node)
                                .map(column -> rows.value(column).time()),
                        node -> typeOf(node, rows),
                        constants())
                .of(expression);
    }

    /** SQL for a resolved expression, as an operator takes it. */
    public String render(JsonNode expression) {
        return syntax().render(Trees.named(Relation.unqualified(expression), ""));
    }
}
