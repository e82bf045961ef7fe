package io.silt.internal.source.file;

import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StoredObject;
import io.silt.internal.util.Micros;
import java.util.List;

/**
 * How far a file has been read. Batches add such rows to the state, and the one with the highest step counts.
 *
 * @param modified in microseconds
 * @param offset the bytes of text read, after unpacking; or the rows, of a binary format
 * @param checksum of what was read, to tell a file that has grown from one that was replaced
 */
record FileProgress(String name, long size, long modified, long offset, long checksum, boolean finished) {
    private static final Schema COLUMNS = Schema.of(
            "name: string, size: long, modified: long, bytes_read: long, checksum: long, finished: boolean, step: long");
    static final StateTable STATE =
            new StateTable(StateTable.OF_SOURCE + "files", COLUMNS.emptyQuery(), false, FileProgress::latest);

    FileProgress at(long reached, long checksumThere, boolean isEnd) {
        return new FileProgress(name, size, modified, reached, checksumThere, isEnd);
    }

    private static String latest(String rows) {
        return "FROM (" + rows + ") QUALIFY row_number() OVER (PARTITION BY name ORDER BY step DESC) = 1";
    }

    /** Those of the listed files that have something unread: first one that was begun, then by time and name. */
    static List<FileProgress> unread(Location folder, List<StoredObject> listing, Source.Context context) {
        if (listing.isEmpty()) {
            return List.of();
        }
        List<FileProgress> listed = listing.stream()
                .map(file ->
                        new FileProgress(folder.relativize(file), file.size(), Micros.of(file.modified()), 0, 0, false))
                .toList();
        String names = load(context.session(), listed, 0);
        String query = """
                SELECT name, listed.size, listed.modified, seen.bytes_read, seen.checksum
                FROM %s listed LEFT JOIN (%s) seen USING (name)
                WHERE NOT coalesce(seen.finished AND seen.size = listed.size AND seen.modified = listed.modified, false)
                ORDER BY coalesce(seen.finished, true), listed.modified, name""".formatted(
                        names,
                        latest("FROM (%s) SEMI JOIN %s USING (name)"
                                .formatted(context.state().rows(STATE), names)));
        return context.session()
                .list(
                        query,
                        row -> new FileProgress(
                                row.getString(1),
                                row.getLong(2),
                                row.getLong(3),
                                row.getLong(4),
                                row.getLong(5),
                                false));
    }

    static void remember(List<FileProgress> files, long step, Source.Context context) {
        context.state().add(STATE, "FROM " + load(context.session(), files, step));
    }

    private static String load(Session session, List<FileProgress> files, long step) {
        return session.load(COLUMNS.definitions(), rows -> {
            for (FileProgress file : files) {
                rows.beginRow()
                        .append(file.name)
                        .append(file.size)
                        .append(file.modified)
                        .append(file.offset)
                        .append(file.checksum)
                        .append(file.finished)
                        .append(step)
                        .endRow();
            }
        });
    }
}
