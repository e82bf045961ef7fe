package io.silt.internal.sink;

import static java.util.Objects.requireNonNull;

import io.silt.internal.checkpoint.PendingWrite;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.TableMetadata;
import io.silt.internal.delta.table.ChangeFeed;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.delta.table.FileBounds;
import io.silt.internal.delta.table.Rewrite;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import java.util.ArrayList;
import java.util.List;

/** Takes the rows of some keys out of a table, by rewriting just the files that hold any. */
final class Upsert {
    private static final long GROUP_BYTES = 64 << 20;

    private final DeltaTable table;
    private final DeltaTable keyFiles;

    Upsert(DeltaTable table, DeltaTable keyFiles) {
        this.table = table;
        this.keyFiles = keyFiles;
    }

    Rewrite rewrite(List<DataFile> files, TableMetadata metadata, PendingWrite pending, Session session) {
        PendingWrite.Upsert upsert = requireNonNull(pending.upsert());
        Schema schema = metadata.schema();
        Schema keys = new Schema(upsert.keys().stream().map(schema::require).toList());
        List<DataFile> replaced = new ArrayList<>();
        List<DataFile> kept = new ArrayList<>();
        List<String> oldRows = new ArrayList<>();
        try (Session.Scope all = session.scope()) {
            String touched = keyFiles.read(session, keys, List.of(upsert.touched()));
            for (List<DataFile> group : groups(FileBounds.holding(session, metadata, files, keys, touched))) {
                List<DataFile> holding;
                try (Session.Scope scope = session.scope()) {
                    holding = session.list(
                            "SELECT DISTINCT %s %s ORDER BY 1"
                                    .formatted(
                                            DeltaTable.FILE,
                                            join(table.scan(session, keys, group), "SEMI", touched, keys)),
                            row -> group.get(row.getInt(1)));
                    if (!holding.isEmpty()) {
                        kept.addAll(table.write(
                                session,
                                schema,
                                metadata.partitionColumns(),
                                join(table.read(session, schema, holding), "ANTI", touched, keys)));
                    }
                }
                replaced.addAll(holding);
                if (metadata.hasChangeFeed() && !holding.isEmpty()) {
                    oldRows.add(matching(table, schema, holding, keys, touched, session)
                            .query());
                }
            }
            // Where no row gives way, readers of the feed take the added files for inserts.
            return new Rewrite(
                    replaced,
                    kept,
                    oldRows.isEmpty()
                            ? List.of()
                            : ChangeFeed.write(
                                    table,
                                    metadata,
                                    changes(Sql.unionAll(oldRows), table.read(session, schema, pending.files()), keys),
                                    session));
        }
    }

    private static String changes(String before, String after, Schema keys) {
        String typed = "SELECT *, '%s' AS " + ChangeFeed.TYPE + " %s";
        return Sql.unionAll(List.of(
                typed.formatted(ChangeFeed.DELETE, join(before, "ANTI", after, keys)),
                typed.formatted(ChangeFeed.BEFORE_UPDATE, join(before, "SEMI", after, keys)),
                typed.formatted(ChangeFeed.AFTER_UPDATE, join(after, "SEMI", before, keys)),
                typed.formatted(ChangeFeed.INSERT, join(after, "ANTI", before, keys))));
    }

    /** The rows of some files that have a wanted key. They last for the caller's scope, while the files are let go. */
    static Session.Table matching(
            DeltaTable table, Schema schema, List<DataFile> files, Schema keys, String wanted, Session session) {
        return session.materialize(() -> join(table.read(session, schema, files), "SEMI", wanted, keys));
    }

    private static String join(String rows, String kind, String others, Schema keys) {
        return "FROM (%s) _silt_row %s JOIN (%s) _silt_other ON %s"
                .formatted(rows, kind, others, Sql.sameKeys("_silt_row", "_silt_other", keys.names()));
    }

    /** Cuts files into groups that fit on the local disk. */
    static List<List<DataFile>> groups(List<DataFile> files) {
        return DataFile.groups(files, GROUP_BYTES);
    }
}
