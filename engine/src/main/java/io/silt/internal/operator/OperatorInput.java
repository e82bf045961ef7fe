package io.silt.internal.operator;

import java.util.Map;

/**
 * One batch's rows as they reach a stateful operator.
 *
 * @param rows a query for them
 * @param isEmpty whether they are known to be none, as when only the watermark has moved
 * @param sideInputs the query's further streams, by name
 */
public record OperatorInput(
        String rows, OperatorContext context, boolean isEmpty, Map<String, OperatorInput> sideInputs) {}
