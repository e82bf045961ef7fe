package io.silt.internal.operator.errors;

import java.util.List;
import java.util.function.UnaryOperator;

/** A query of users' expressions, which one row's value can make fail. Only {@link #over} is asked of a clean batch. */
public interface FallibleQuery {
    /** The query over some rows, which carry their lineage. */
    String over(String rows);

    /** The places where it evaluates expressions, each after those that feed it. */
    List<Probe> probes();

    /** Queries that read what it joins the rows with. */
    default List<String> lookups(String rows) {
        return List.of();
    }

    /** A query whose expressions all lie in one place. */
    static FallibleQuery of(UnaryOperator<String> query, Probe probe) {
        return new FallibleQuery() {
            @Override
            public String over(String rows) {
                return query.apply(rows);
            }

            @Override
            public List<Probe> probes() {
                return List.of(probe);
            }
        };
    }
}
