package io.silt.internal.pipeline.step;

import org.jspecify.annotations.Nullable;

/**
 * A table that a query streams from beside its {@code from}.
 *
 * @param input the name under which the query keeps its position, which is also its key in the pipeline file
 */
public record SideStream(
        String input, String table, @Nullable WatermarkSpec watermark) {}
