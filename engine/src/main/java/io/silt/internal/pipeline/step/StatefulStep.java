package io.silt.internal.pipeline.step;

import java.util.List;

/** A step that keeps state between batches. Whatever must treat each kind in its own way is a {@link Visitor}. */
public sealed interface StatefulStep permits DedupSpec, JoinSpec, AggregationSpec, QuerySpec, ProcessSpec, MergeSpec {
    /** A new kind of step adds a method here, and the compiler then names every place that must handle it. */
    interface Visitor<T> {
        T dedup(DedupSpec step);

        T join(JoinSpec step);

        T aggregate(AggregationSpec step);

        T query(QuerySpec step);

        T process(ProcessSpec step);

        T merge(MergeSpec step);
    }

    <T> T accept(Visitor<T> visitor);

    /** Its key in the pipeline file. */
    String key();

    /** The SQL in it that can name {@code _source}. */
    List<String> expressions();

    /** The streams that it reads beside the rows of the step before it. */
    default List<SideStream> sideStreams() {
        return List.of();
    }
}
