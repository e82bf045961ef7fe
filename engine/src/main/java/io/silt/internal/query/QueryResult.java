package io.silt.internal.query;

import io.silt.internal.operator.RowStream;
import io.silt.internal.pipeline.step.SideStream;
import io.silt.internal.query.graph.QueryOperator;
import io.silt.internal.query.graph.StatefulNode;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.relation.Value;
import io.silt.internal.schema.TypeParser;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes the operator of a compiled query, and tells it what the table's columns have to do with its state. */
record QueryResult(Relation rows, Graph graph) {
    /**
     * @param keys where the last step updates groups, the columns that identify one
     * @param admitsLate whether rows that the watermark has passed reach the steps
     */
    QueryOperator operator(@Nullable List<String> keys, boolean admitsLate, Map<String, RowStream> streams) {
        Map<String, LongUnaryOperator> settled = new HashMap<>();
        for (Value value : rows.values()) {
            requireStorable(value);
            value.settled()
                    .filter(any -> !graph.steps().isEmpty())
                    .ifPresent(time -> settled.put(value.column(), time::earliest));
        }
        Map<String, String> read = new HashMap<>();
        streams.forEach((name, stream) -> {
            SideStream side = graph.spec().streams().get(name);
            String time = Optional.ofNullable(stream.eventTime())
                    .map(own -> " by " + own.column().name())
                    .orElse("");
            if (side != null || !graph.steps().isEmpty()) {
                read.put(
                        "the query's stream " + name,
                        ((side == null ? "from" : side.table()) + time).toLowerCase(Locale.ROOT));
            }
        });
        List<QueryOperator.Step> steps = graph.steps().stream()
                .map(step -> new QueryOperator.Step(step, namesIn(step)))
                .toList();
        return new QueryOperator(
                rows.node(),
                steps,
                new QueryOperator.Output(settled, keys == null ? null : outputsOf(keys), admitsLate),
                read);
    }

    private static void requireStorable(Value value) {
        try {
            TypeParser.stored(value.type().equals(Value.NULL_TYPE) ? "INTEGER" : value.type());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "column '%s' is of type %s, which Delta cannot store. Cast it, or take epoch(...) of an interval"
                            .formatted(value.column(), value.type()),
                    e);
        }
    }

    private Map<String, String> outputsOf(List<String> keys) {
        Map<String, String> outputs = new LinkedHashMap<>();
        for (String key : keys) {
            outputs.put(
                    key,
                    rows.values().stream()
                            .filter(value -> key.equals(value.key()))
                            .map(Value::column)
                            .findFirst()
                            .orElseThrow(() -> new IllegalArgumentException(
                                    "a group's row is found again by its keys, so the query must select each as it is, and window_start for a window. It lacks '"
                                            + key + "'")));
        }
        return outputs;
    }

    /** For each name that a user has for a column, in the table or in a stream, the step's columns with those values. */
    private Map<String, List<String>> namesIn(StatefulNode step) {
        Map<String, List<String>> names = new HashMap<>();
        for (Value output : rows.values()) {
            names.put(
                    output.column(),
                    graph.inputOf(step).stream()
                            .filter(input -> input.column().equals(output.key())
                                    || (input.origin() != null && input.origin().equalsIgnoreCase(output.origin())))
                            .map(Value::column)
                            .toList());
        }
        return names;
    }
}
