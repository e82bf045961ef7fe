package io.silt.internal.query;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.OutputMode;
import io.silt.internal.operator.stateful.DedupOperator;
import io.silt.internal.pipeline.step.DedupSpec;
import io.silt.internal.query.graph.StatefulNode;
import io.silt.internal.query.graph.UnionNode;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Projection;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Value;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.time.TimeColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Compiles UNION and DISTINCT. */
final class SetOperations {
    private SetOperations() {}

    static Relation union(JsonNode operation, QueryCompiler compiler, Graph graph) {
        if (!operation.path("setop_type").asText().startsWith("UNION")) {
            throw new Refusal(
                    operation,
                    "INTERSECT and EXCEPT depend on rows that are yet to come. Write a SEMI JOIN or an ANTI JOIN with bounds on the two times");
        }
        if (!graph.readsStream(operation.path("left")) || !graph.readsStream(operation.path("right"))) {
            throw new Refusal(
                    operation,
                    "one side of this UNION reads no stream, so every batch would write its rows again. Put those rows into a table, and name that under 'streams'");
        }
        Relation first = compiler.query(operation.path("left"), OutputMode.APPEND);
        Relation second = compiler.query(operation.path("right"), OutputMode.APPEND);
        boolean byName = operation.path("setop_type").asText().equals("UNION_BY_NAME");
        List<String> names = new ArrayList<>(first.columns());
        second.columns().stream()
                .filter(name -> byName && names.stream().noneMatch(name::equalsIgnoreCase))
                .toList()
                .forEach(names::add);

        Projection left = new Projection(graph, first);
        Projection right = new Projection(graph, second);
        List<Value> values = new ArrayList<>();
        for (String name : names) {
            Optional<Value> ofFirst = named(first, name);
            Optional<Value> ofSecond =
                    byName ? named(second, name) : Optional.of(second.values().get(values.size()));
            String type = graph.typeOf(nullLike(ofFirst) + " UNION ALL SELECT " + nullLike(ofSecond));
            values.add(
                    either(left.output(as(type, ofFirst, graph), name), right.output(as(type, ofSecond, graph), name)));
        }
        Relation all =
                new Relation(new UnionNode(left.build().node(), right.build().node()), values);
        return operation.path("setop_all").asBoolean()
                        && operation.path("modifiers").isEmpty()
                ? all
                : distinct(all, graph);
    }

    private static Optional<Value> named(Relation rows, String name) {
        return rows.values().stream()
                .filter(value -> value.column().equalsIgnoreCase(name))
                .findFirst();
    }

    private static String nullLike(Optional<Value> value) {
        return value.map(Value::type)
                .filter(type -> !type.equals(Value.NULL_TYPE))
                .map(type -> "NULL::" + type)
                .orElse("NULL");
    }

    private static JsonNode as(String type, Optional<Value> value, Graph graph) {
        JsonNode read = value.filter(known -> !known.type().equals(Value.NULL_TYPE))
                .map(Value::read)
                .orElseGet(() -> graph.syntax().expression("NULL"));
        return type.equals(value.map(Value::type).orElse(Value.NULL_TYPE)) ? read : graph.cast(read, type);
    }

    private static Value either(Value first, Value second) {
        TimeColumn one = first.time();
        TimeColumn other = second.time();
        return first.withTime(
                one == null || other == null ? null : one.or(other, one.isNeverNull() && other.isNeverNull()));
    }

    /** A row is written when it first comes. It is remembered until one of its times is settled, or else for good. */
    static Relation distinct(Relation rows, Graph graph) {
        Projection projection = new Projection(graph, rows);
        List<JsonNode> carried = rows.values().stream()
                .map(value -> projection.carry(value.read()))
                .toList();
        Value time = rows.values().stream()
                .flatMap(value -> value.settled().stream()
                        .map(settled -> projection.instant(value.read(), settled.lag(), "time")))
                .findFirst()
                .orElse(null);
        Relation keyed = projection.build();
        StatefulNode step = graph.add(
                new DedupOperator(new DedupSpec(keyed.columns()), keyed.timedBy(time), false),
                List.of(keyed),
                projection.describe());
        Projection result = new Projection(graph, new Relation(step, keyed.values()));
        IntStream.range(0, carried.size())
                .forEach(i -> result.output(carried.get(i), rows.columns().get(i)));
        return result.build();
    }
}
