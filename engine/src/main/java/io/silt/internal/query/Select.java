package io.silt.internal.query;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.query.relation.Relation;
import io.silt.internal.query.syntax.Trees;
import java.util.List;
import java.util.stream.Stream;

/**
 * What is left to do of one SELECT, in expressions over some rows. JSON's null stands for a condition that it lacks.
 *
 * @param items each with its name for an alias
 * @param filter the condition that comes next: WHERE, then HAVING, then QUALIFY
 */
record Select(Relation rows, List<JsonNode> items, JsonNode filter, JsonNode qualify) {
    /** The select list and QUALIFY, which are where window functions can be. */
    Stream<JsonNode> results() {
        return Stream.concat(items.stream(), Stream.of(qualify));
    }

    /** A name for the column of an expression: its own, if the select list has it. */
    String nameFor(JsonNode expression, String otherwise) {
        return items.stream()
                .filter(item -> Trees.same(item, expression))
                .map(Trees::alias)
                .findFirst()
                .orElse(otherwise);
    }
}
