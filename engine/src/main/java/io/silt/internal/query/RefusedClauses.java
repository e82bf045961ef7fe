package io.silt.internal.query;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.query.relation.Graph;
import io.silt.internal.query.syntax.Refusal;
import io.silt.internal.query.syntax.Trees;
import io.silt.internal.sql.Syntax;

/** Refuses the clauses that mean nothing on a stream, wherever they stand. */
final class RefusedClauses {
    private RefusedClauses() {}

    static void check(JsonNode query, Graph graph) {
        for (JsonNode node : Syntax.nodes(query).toList()) {
            if (Syntax.is(node, "COLLATE")) {
                throw new Refusal(
                        node, "stored state keeps no collation. Compare lower(...) or strip_accents(...) of the text");
            }
            if (node.hasNonNull("sample") && graph.readsStream(node)) {
                throw new Refusal(node, "a sample would depend on where batches end. Write WHERE hash(id) % 100 < 10");
            }
            if (!node.path("modifiers").isEmpty() && graph.readsStream(node)) {
                node.path("modifiers").forEach(RefusedClauses::checkModifier);
            }
        }
    }

    private static void checkModifier(JsonNode modifier) {
        if (!Trees.type(modifier).equals("DISTINCT_MODIFIER")) {
            throw new Refusal(
                    modifier,
                    "ORDER BY and LIMIT depend on rows that are yet to come. Order the table when you read it. For the top rows of each window, "
                            + "write QUALIFY row_number() OVER (PARTITION BY time_bucket(INTERVAL 5 MINUTES, eventTime) ORDER BY x DESC) <= 3");
        }
        if (!modifier.path("distinct_on_targets").isEmpty()) {
            throw new Refusal(
                    modifier,
                    "DISTINCT ON picks among rows that are yet to come. "
                            + "For each key's first row, write QUALIFY row_number() OVER (PARTITION BY key ORDER BY eventTime) = 1");
        }
    }
}
