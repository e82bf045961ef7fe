package io.silt.internal.checkpoint;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.silt.SiltException;
import io.silt.internal.sql.ParquetFile;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Micros;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * A query's state: immutable Parquet files in the checkpoint, each kept as a DuckDB table once it has been used.
 *
 * <p>Which files count is said by a record alone. So a failed batch leaves nothing to undo, and an instance that fell
 * behind loads only the files that it missed.
 */
public final class StateStore {
    private static final int MERGE_RUN = 8;
    private static final String REMEDY = "Restore it, or rebuild the table with silt refresh.";

    private final Session session;
    private final Location checkpoint;
    private final Map<String, Session.Table> loaded = new HashMap<>();

    public StateStore(Session session, Location checkpoint) {
        this.session = session;
        this.checkpoint = checkpoint;
    }

    /** Starts a batch on the state that a record names. */
    public Batch begin(Map<String, List<StateFile>> files, long watermark) {
        Set<String> named = files.values().stream()
                .flatMap(List::stream)
                .map(StateFile::name)
                .collect(toSet());
        for (String name : List.copyOf(loaded.keySet())) {
            if (!named.contains(name)) {
                session.drop(requireNonNull(loaded.remove(name)));
            }
        }
        return new Batch(files, watermark, new HashSet<>(), new LinkedHashMap<>(), "");
    }

    /** The state as one batch sees and changes it. */
    public final class Batch {
        private final Map<String, List<StateFile>> files;
        private final long watermark;
        private final Set<String> cleared;
        private final Map<StateTable, String> added;
        private final String suffix;

        private Batch(
                Map<String, List<StateFile>> files,
                long watermark,
                Set<String> cleared,
                Map<StateTable, String> added,
                String suffix) {
            this.files = files;
            this.watermark = watermark;
            this.cleared = cleared;
            this.added = added;
            this.suffix = suffix;
        }

        /** The same batch, for a user whose tables must not be confused with another's of the same names. */
        public Batch apart(String ownSuffix) {
            return new Batch(files, watermark, cleared, added, ownSuffix);
        }

        private StateTable own(StateTable table) {
            return table.apart(suffix);
        }

        /** A query for the rows that were live when the batch began. */
        public String rows(StateTable table) {
            return live(table, queries(table, filesOf(own(table))), watermark);
        }

        /** Whether a watermark may reach a row that was there when the batch began. */
        public boolean mayExpire(StateTable table, long newWatermark) {
            return newWatermark > watermark
                    && filesOf(own(table)).stream().anyMatch(file -> file.firstExpires() <= newWatermark);
        }

        /** Sets the rows that the batch adds to a table. The query runs in {@link #store}. */
        public void add(StateTable table, String query) {
            added.put(own(table), query);
        }

        /** Forgets all that a table held before this batch. */
        public void clear(StateTable table) {
            cleared.add(own(table).name());
        }

        /** Uploads what was added, and returns the files that make up the state at the new watermark. */
        public Map<String, List<StateFile>> store(long newWatermark) {
            Map<String, List<StateFile>> stored = new TreeMap<>();
            files.forEach((name, parts) -> stored.put(
                    name,
                    parts.stream().filter(part -> part.expires() > newWatermark).toList()));
            stored.keySet().removeAll(cleared);
            added.forEach((table, query) -> stored.put(
                    table.name(), extend(table, stored.getOrDefault(table.name(), List.of()), query, newWatermark)));
            stored.values().removeIf(List::isEmpty);
            return stored;
        }

        /** Whether a step's table that no watermark evicts from would, once folded, have more rows than a limit. */
        public boolean unboundedTablePasses(long limit) {
            return added.entrySet().stream().anyMatch(addition -> {
                StateTable table = addition.getKey();
                if (table.expires() || table.name().startsWith(StateTable.OF_SOURCE)) {
                    return false;
                }
                long stored = filesOf(table).stream().mapToLong(StateFile::rows).sum();
                return stored + count(addition.getValue()) > limit
                        && count(table.fold()
                                        .apply("(" + rows(table) + ") UNION ALL BY NAME (" + addition.getValue() + ")"))
                                > limit;
            });
        }

        private List<StateFile> filesOf(StateTable table) {
            return files.getOrDefault(table.name(), List.of());
        }
    }

    private long count(String query) {
        return session.number("SELECT count(*) FROM (" + query + ")").orElseThrow();
    }

    private List<StateFile> extend(StateTable table, List<StateFile> before, String query, long watermark) {
        int from = mergeFrom(before);
        List<String> parts = queries(table, before.subList(from, before.size()));
        parts.add(query);
        String rows = live(table, parts, watermark);
        String name = "state/" + table.name() + "-" + UUID.randomUUID() + ".parquet";
        Session.Table kept = session.keep(from < before.size() ? table.fold().apply(rows) : rows);
        loaded.put(name, kept);

        List<StateFile> after = new ArrayList<>(before.subList(0, from));
        if (kept.rows() > 0) {
            ParquetFile file = ParquetFile.write(
                            session,
                            table.hashed().isEmpty()
                                    ? kept.query()
                                    : "SELECT * EXCLUDE (" + StateTable.HASH + ") FROM " + kept,
                            checkpoint.child(name))
                    .orElseThrow();
            Map<String, String> expires = file.statistics().getOrDefault(quote(StateTable.EXPIRES), Map.of());
            after.add(new StateFile(
                    name,
                    file.rows(),
                    NumberUtils.toLong(expires.get("min"), Long.MAX_VALUE),
                    NumberUtils.toLong(expires.get("max"), Long.MAX_VALUE)));
        }
        return after;
    }

    /**
     * Picks the newest files to merge: a long run whose first file is no larger than the rest together. A row is thus
     * rewritten a logarithmic number of times, and small batches leave a large state alone.
     */
    private static int mergeFrom(List<StateFile> files) {
        long later = files.stream().mapToLong(StateFile::rows).sum();
        for (int first = 0; first + MERGE_RUN <= files.size(); first++) {
            later -= files.get(first).rows();
            if (files.get(first).rows() <= later) {
                return first;
            }
        }
        return files.size();
    }

    private static String live(StateTable table, List<String> parts, long watermark) {
        // By name, so that a column which the query has gained since is null in older files.
        String all = Stream.concat(Stream.of(table.template()), parts.stream())
                .map(part -> "(" + part + ")")
                .collect(joining(" UNION ALL BY NAME "));
        return "SELECT * FROM (" + all + ")"
                + (table.expires() && watermark != Micros.NEVER
                        ? " WHERE " + StateTable.EXPIRES + " > " + watermark
                        : "");
    }

    private List<String> queries(StateTable table, List<StateFile> files) {
        List<String> queries = new ArrayList<>();
        for (StateFile file : files) {
            queries.add(loaded.computeIfAbsent(file.name(), name -> load(table, name))
                    .query());
        }
        return queries;
    }

    private Session.Table load(StateTable table, String name) {
        try (Session.Scope scope = session.scope()) {
            Path file = session.fetch(checkpoint.child(name), REMEDY)
                    .orElseThrow(() ->
                            new SiltException("The state file " + checkpoint.child(name) + " is missing. " + REMEDY));
            String columns = commas(
                    session.describe(table.template()),
                    column -> column.getKey().equals(StateTable.HASH)
                            ? "hash(" + commas(table.hashed(), Sql::quote) + ") AS " + StateTable.HASH
                            : quote(column.getKey()));
            String stored = "FROM " + ParquetFile.scan(List.of(file));
            if (table.upgrade() != null) {
                List<String> names =
                        session.describe(stored).stream().map(Map.Entry::getKey).toList();
                stored = table.upgrade().apply(stored, names, session);
            }
            return session.keep("SELECT %s FROM (%s)".formatted(columns, Sql.unionByName(table.template(), stored)));
        }
    }
}
