package io.silt.internal.runtime;

import io.silt.Row;
import io.silt.internal.adhoc.BatchQuery;
import io.silt.internal.adhoc.Catalog;
import io.silt.internal.execution.Environment;
import io.silt.internal.plan.Planner;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.JavaValues;
import io.silt.internal.sql.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;

/** Runs queries that keep no checkpoint over a pipeline's tables. Thread-safe. */
public final class AdHocQueries {
    private static final AtomicLong CATALOGS = new AtomicLong();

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
        try (Database own = environment.openDatabase();
                Session session = own.newSession()) {
            reader.accept(session, new Catalog(planner, session).prepare(sql));
        }
    }

    /**
     * The rows of a query. A SELECT runs in the pipeline's database, within its memory limit. Any other statement could
     * change that database's settings, and so runs as in {@link #query}.
     */
    public List<Row> rows(String sql) {
        try (Session session = database.newSession()) {
            if (Catalog.isSelect(sql, session)) {
                return select(sql, session);
            }
        }
        List<Row> rows = new ArrayList<>();
        query(sql, (session, prepared) -> rows.addAll(JavaValues.rows(session, prepared)));
        return rows;
    }

    // Views are seen by every session, so each query makes its own in a catalog that goes with it.
    private List<Row> select(String sql, Session session) {
        String catalog = "_silt_query_" + CATALOGS.incrementAndGet();
        session.execute("ATTACH ':memory:' AS " + catalog);
        try {
            session.execute("USE " + catalog);
            return new ArrayList<>(JavaValues.rows(session, new Catalog(planner, session).prepare(sql)));
        } finally {
            session.execute("USE memory; DETACH " + catalog);
        }
    }
}
