package io.silt.internal.delta.maintenance;

import static io.silt.internal.sql.Sql.literal;

import io.silt.internal.delta.commit.LogFiles;
import io.silt.internal.delta.log.LogCheckpoints;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.delta.protocol.Retention;
import io.silt.internal.delta.protocol.Snapshot;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Finds the files of a table that nobody needs any more. */
public final class Vacuum {
    /** A file that no commit names may be about to be committed, however short the retention. */
    public static final Duration ORPHAN_AGE = Duration.ofDays(1);

    // A commit's change files are stored a little before it.
    private static final Duration COMMIT_SLACK = Duration.ofHours(1);
    private static final Pattern DATA_FILE =
            Pattern.compile("(?:_change_data/)?(?:[^/]*=[^/]*/|[A-Za-z0-9]{2}/)*(?:part|cdc)-[^/]*\\.parquet");

    /**
     * What a stream has yet to read.
     *
     * @param snapshot whether that is all that {@code version} holds, and not just what it added
     */
    public record Unread(long version, boolean snapshot) {}

    /** What must stay although the log may no longer, or not yet, name it. */
    public record Needs(List<Unread> readers, List<DataFile> pending) {}

    /** What can go. The log's files are in the order in which they must. */
    public record Garbage(List<Location> data, long dataBytes, List<Location> log) {}

    private final DeltaTable table;
    private final Session session;
    private final Instant now;

    public Vacuum(DeltaTable table, Session session, Instant now) {
        this.table = table;
        this.session = session;
        this.now = now;
    }

    /**
     * A file goes from storage into a batch record, and from there into the log. Looking in that same order, this
     * misses none that is on its way.
     */
    public Garbage find(Retention retention, Supplier<Needs> currentNeeds) {
        Instant cutoff = now.minus(retention.files());
        Instant logCutoff = now.minus(Collections.max(List.of(retention.log(), ORPHAN_AGE)));
        List<StoredObject> oldLog = new ArrayList<>();
        try (Session.Scope scope = session.scope()) {
            String stored = listOld(cutoff, logCutoff, oldLog);
            Needs needs = currentNeeds.get();
            Snapshot snapshot = table.log().update();
            snapshot.protocol().requireWritable(table.location(), table.metadata(snapshot));
            table.log().requireUnrestored(snapshot);
            LogFiles.Segment log = table.log().segment();
            List<StoredObject> data = session.list(
                    """
                    SELECT path, size FROM %s ANTI JOIN %s USING (path) LEFT JOIN (SELECT *, true AS known FROM (%s)) USING (path)
                    WHERE CASE WHEN known THEN removed < %s ELSE modified < %s END ORDER BY path""".formatted(
                                    stored,
                                    needed(needs, log.version(), cutoff),
                                    new LogCheckpoints(table.log().files(), session).knownFiles(log),
                                    cutoff.toEpochMilli(),
                                    now.minus(ORPHAN_AGE).toEpochMilli()),
                    row -> new StoredObject(row.getString(1), row.getLong(2), now));
            long oldestNeeded = needs.readers().stream()
                    .mapToLong(unread -> unread.version() - 1)
                    .reduce(
                            Math.min(
                                    log.checkpoint(),
                                    snapshot.txnVersion(LogKeys.VERSION).orElse(snapshot.version())),
                            Math::min);
            return new Garbage(
                    data.stream()
                            .map(file -> table.location().child(file.key()))
                            .toList(),
                    data.stream().mapToLong(StoredObject::size).sum(),
                    table.log().files().expirable(oldLog, oldestNeeded));
        }
    }

    static boolean isDataFile(String path) {
        return DATA_FILE.matcher(path).matches();
    }

    private String listOld(Instant cutoff, Instant logCutoff, List<StoredObject> oldLog) {
        Set<String> nestedTables = new HashSet<>();
        String stored = session.load(
                "path VARCHAR, size BIGINT, modified BIGINT",
                rows -> table.location().scan(file -> {
                    String path = table.location().relativize(file);
                    if (path.startsWith("_delta_log/") && file.modified().isBefore(logCutoff)) {
                        oldLog.add(file);
                    } else if (path.contains("/_delta_log/")) {
                        nestedTables.add(path.substring(0, path.indexOf("_delta_log/")));
                    } else if (file.modified().isBefore(cutoff) && isDataFile(path)) {
                        Session.append(
                                rows,
                                row -> row.append(path)
                                        .append(file.size())
                                        .append(file.modified().toEpochMilli()));
                    }
                }));
        nestedTables.forEach(folder ->
                session.execute("DELETE FROM %s WHERE starts_with(path, %s)".formatted(stored, literal(folder))));
        return stored;
    }

    private String needed(Needs needs, long latest, Instant cutoff) {
        // The retention alone covers a reader that is within it.
        List<Unread> lagging = needs.readers().stream()
                .filter(unread -> table.log()
                        .storedAt(unread.version())
                        .filter(cutoff.plus(COMMIT_SLACK)::isAfter)
                        .isPresent())
                .toList();
        Stream<DataFile> snapshots = lagging.stream()
                .filter(Unread::snapshot)
                .flatMap(unread -> table.log().at(unread.version()).files().stream());
        Stream<DataFile> changes = LongStream.rangeClosed(
                        lagging.stream().mapToLong(Unread::version).min().orElse(latest + 1), latest)
                .mapToObj(table.log()::commitAt)
                .flatMap(commit -> Stream.of(commit.newData(), commit.removedData(), commit.changeFiles()))
                .flatMap(List::stream);
        return session.load(
                "path VARCHAR",
                rows -> Stream.of(needs.pending().stream(), snapshots, changes)
                        .flatMap(files -> files)
                        .forEach(file -> Session.append(rows, row -> row.append(file.key()))));
    }
}
