package io.silt.internal.runtime;

import io.silt.internal.adhoc.BatchQuery;
import io.silt.internal.adhoc.Catalog;
import io.silt.internal.execution.Environment;
import io.silt.internal.plan.Planner;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import java.util.function.BiConsumer;

/** Runs queries that keep no checkpoint over a pipeline's tables. Thread-safe. */
public final class AdHocQueries {
    private final Planner planner;
    private final Database database;
    private final Environment environment;

    AdHocQueries(Planner planner, Database database, Environment environment) {
        this.planner = planner;
        this.database = database;
        this.environment = environment;
    }

    /** Runs a table's steps once, over all that its inputs hold now. Nothing is checkpointed. */
    public BatchQuery batchQuery(String table) {
        return new BatchQuery(planner, table, database, environment.clock());
    }

    /** Hands {@code reader} a session in which the tables that a query names are views, and the query to run there. */
    public void query(String sql, BiConsumer<Session, String> reader) {
        // A database of its own keeps its views, and whatever the query changes, from the running tables.
        try (Database own = new Database(
                        environment.settings().get(Database.MEMORY_LIMIT).orElse(null));
                Session session = own.newSession()) {
            reader.accept(session, new Catalog(planner, session).prepare(sql));
        }
    }
}
