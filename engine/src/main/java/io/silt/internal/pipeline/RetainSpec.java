package io.silt.internal.pipeline;

import io.silt.internal.util.Span;

/** Rows expire once a column's time is further back than a span. */
public record RetainSpec(String column, Span span) {
    public RetainSpec {
        if (span.longest().isZero()) {
            throw new IllegalArgumentException("'for' must be longer than zero");
        }
    }
}
