package io.silt.internal.delta.maintenance;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.silt.internal.delta.log.TransactionLog;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.TableMetadata;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.delta.table.FileWriter;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.RowSize;
import io.silt.internal.sql.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Merges small files. Streams do not see it, and it gives way to any writer that touches the same files. Only files of
 * neighbouring age are merged, which keeps the order of the rows and the statistics of time narrow.
 */
public final class Compaction {
    private static final long TARGET_BYTES = 64 << 20;
    private static final long SMALL_BYTES = TARGET_BYTES / 2;
    private static final long TINY_BYTES = 2 << 20;
    // Uncompressed. DuckDB holds a whole row group while it writes one, here and wherever the file is rewritten later.
    private static final long MAX_ROW_BYTES = 128 << 20;
    // Labels the name of a file that may be small in storage, but not in memory.
    private static final String FULL = "full-";
    private static final int RUN = 16;
    // A merge cannot be stopped, and must fetch each of its files.
    private static final int LONGEST_RUN = 1000;
    // A backlog's files are large enough to wait until it has been worked off.
    private static final Duration SETTLING = Duration.ofHours(1);
    private static final Duration COLD = Duration.ofDays(1);

    /** How many files were replaced, and by how many. */
    public record Result(int removed, int added) {}

    private record Group(List<DataFile> files, long rowBytes) {
        boolean isFull() {
            return rowBytes >= MAX_ROW_BYTES / 2;
        }
    }

    private final DeltaTable table;
    private final Session session;

    public Compaction(DeltaTable table, Session session) {
        this.table = table;
        this.session = session;
    }

    /** Whether a run that is not thorough would find anything to merge among a table's files. */
    public static boolean isWorthwhile(List<DataFile> files) {
        return !plan(files, false, System.currentTimeMillis()).isEmpty();
    }

    /** Merges what is worth it or, if {@code thorough}, all that can be. */
    public Result run(boolean thorough, BooleanSupplier stop) {
        TransactionLog.FileSnapshot version = table.log().latest();
        TableMetadata metadata = version.snapshot().metadata();
        int removed = 0;
        int added = 0;
        for (List<DataFile> group : plan(version.files(), thorough, System.currentTimeMillis())) {
            if (stop.getAsBoolean()) {
                break;
            }
            version.snapshot().protocol().requireWritable(table.location(), requireNonNull(metadata));
            for (Group part : fitInMemory(group, metadata)) {
                List<DataFile> merged = merge(part, metadata);
                if (commit(part.files, merged)) {
                    removed += part.files.size();
                    added += merged.size();
                } else {
                    merged.forEach(file -> table.locate(file).delete());
                }
                // Not before the first, or a short budget could go on measuring the same group for ever.
                if (stop.getAsBoolean()) {
                    break;
                }
            }
        }
        return new Result(removed, added);
    }

    static List<List<DataFile>> plan(List<DataFile> files, boolean thorough, long now) {
        long newest = files.stream().mapToLong(DataFile::modified).max().orElse(0);
        Map<Map<String, @Nullable String>, List<DataFile>> partitions = files.stream()
                .sorted(Comparator.comparingLong(DataFile::modified))
                .collect(groupingBy(DataFile::partition, LinkedHashMap::new, toList()));
        List<List<DataFile>> groups = new ArrayList<>();
        for (List<DataFile> partition : partitions.values()) {
            List<DataFile> run = new ArrayList<>();
            for (DataFile file : partition) {
                boolean settled = thorough || now - file.modified() > SETTLING.toMillis();
                if (file.size() < (settled ? SMALL_BYTES : TINY_BYTES)
                        && !file.path().contains("part-" + FULL)) {
                    run.add(file);
                } else {
                    groups.addAll(worthMerging(run, thorough, newest));
                    run = new ArrayList<>();
                }
            }
            groups.addAll(worthMerging(run, thorough, newest));
        }
        return groups;
    }

    /**
     * While a run grows, takes a long tail whose first file is no larger than the rest together. A row is thus rewritten
     * a logarithmic number of times.
     */
    private static List<List<DataFile>> worthMerging(List<DataFile> run, boolean thorough, long newest) {
        int first = 0;
        if (!thorough && !run.isEmpty() && newest - run.get(run.size() - 1).modified() < COLD.toMillis()) {
            long later = run.stream().skip(1).mapToLong(DataFile::size).sum();
            while (first + RUN <= run.size() && run.get(first).size() > later) {
                later -= run.get(++first).size();
            }
            first = first + RUN <= run.size() ? first : run.size();
        }
        int most = thorough ? run.size() : LONGEST_RUN;
        return DataFile.groups(run.subList(first, run.size()), TARGET_BYTES).stream()
                .flatMap(group -> IntStream.iterate(0, from -> from < group.size(), from -> from + most)
                        .mapToObj(from -> group.subList(from, Math.min(group.size(), from + most))))
                .filter(group -> group.size() > 1)
                .toList();
    }

    /** Cuts a group by the size of its rows. A file that is full by itself is written again only to say so. */
    private List<Group> fitInMemory(List<DataFile> files, TableMetadata metadata) {
        long[] sizes = new long[files.size()];
        try (Session.Scope scope = session.scope()) {
            session.forEach(
                    "SELECT %s, sum((%s)::BIGINT)::BIGINT FROM (%s) GROUP BY 1"
                            .formatted(
                                    DeltaTable.FILE,
                                    RowSize.of(metadata.schema()),
                                    table.scan(session, metadata.schema(), files)),
                    row -> sizes[row.getInt(1)] = row.getLong(2));
        }
        List<Group> groups = new ArrayList<>();
        int first = 0;
        long bytes = 0;
        for (int i = 0; i < files.size(); i++) {
            bytes += sizes[i];
            if (i + 1 == files.size() || bytes + sizes[i + 1] > MAX_ROW_BYTES) {
                groups.add(new Group(files.subList(first, i + 1), bytes));
                first = i + 1;
                bytes = 0;
            }
        }
        groups.removeIf(group -> group.files.size() == 1 && !group.isFull());
        return groups;
    }

    private List<DataFile> merge(Group part, TableMetadata metadata) {
        List<DataFile> group = part.files;
        try (Session.Scope scope = session.scope()) {
            // Dated like its newest input, since a stream that starts takes the files by their dates.
            long modified = group.get(group.size() - 1).modified();
            Schema stored = metadata.schema().without(metadata.partitionColumns());
            return new FileWriter(table.location(), "", session)
                            .file(
                                    part.isFull() ? FULL : "",
                                    stored,
                                    group.get(0).partition(),
                                    table.read(session, stored, group))
                            .map(file -> file.modifiedAt(modified))
                            .stream()
                            .toList();
        }
    }

    private boolean commit(List<DataFile> group, List<DataFile> merged) {
        AtomicBoolean applies = new AtomicBoolean();
        table.log().commit(snapshot -> {
            applies.set(group.stream().allMatch(table.log().at(snapshot.version())::has));
            return applies.get()
                    ? Optional.of(new PendingCommit(PendingCommit.Kind.OPTIMIZE, null, merged, group, Map.of()))
                    : Optional.empty();
        });
        return applies.get();
    }
}
