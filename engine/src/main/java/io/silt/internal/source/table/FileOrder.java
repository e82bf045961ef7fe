package io.silt.internal.source.table;

import static java.util.Objects.requireNonNull;

import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.schema.RawTables;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.source.table.TableHistory.Unread;
import io.silt.internal.source.table.TablePosition.RowsLeft;
import io.silt.internal.sql.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Cuts batches from a table in the order of its commits. A commit that is too large is split, and is then unsettled. */
final class FileOrder {
    private final TableHistory history;
    private final BatchLimits limits;

    FileOrder(TableHistory history, BatchLimits limits) {
        this.history = history;
        this.limits = limits;
    }

    TableSlice next(TablePosition from, long end, Session session) {
        history.keepFrom(from, from.version(), RawTables.INGESTED_TIME);
        RowsLeft left = from.rowsLeft();
        if (left != null) {
            return part(from, left, session);
        }
        List<DataFile> files = new ArrayList<>();
        // By the index of a commit's first file, the position before that commit.
        NavigableMap<Integer, TablePosition> starts = new TreeMap<>();
        TablePosition position = from;
        long weight = 0;
        while (position.version() < end && position.version() - from.version() < limits.files()) {
            List<Unread> added = history.added(position.version() + 1, session);
            weight += added.stream().mapToLong(this::weigh).sum();
            // An upstream batch may be up to twice the limit, and is better left whole.
            if (weight > (files.isEmpty() ? 2 : 1) * limits.rows()) {
                if (files.isEmpty()) {
                    return part(
                            position.after(history.commit(position.version() + 1)), new RowsLeft(false, 0, 0), session);
                }
                break;
            }
            starts.put(files.size(), position);
            added.forEach(unread -> files.add(unread.file()));
            position = position.after(history.commit(position.version() + 1));
        }
        return commits(files, starts, position);
    }

    /** Whole commits. They are shortened to fewer of them, and only the first is ever split. */
    private TableSlice commits(List<DataFile> files, NavigableMap<Integer, TablePosition> starts, TablePosition next) {
        return new TableSlice(files, "true", next, next.settled(), place -> {
            Map.Entry<Integer, TablePosition> start = requireNonNull(starts.floorEntry(place.file()));
            TablePosition before = start.getValue();
            if (start.getKey() > 0) {
                return commits(files.subList(0, start.getKey()), starts, before);
            }
            TablePosition begun = before.after(history.commit(before.version() + 1));
            return slice(files, "true", begun, false, new RowsLeft(false, 0, 0))
                    .shorten()
                    .apply(place);
        });
    }

    /** Some files of one version, the first of which is where {@code left} stands. */
    private static TableSlice slice(
            List<DataFile> files, String condition, TablePosition next, boolean settled, RowsLeft left) {
        return TableSlice.of(
                files,
                condition,
                next,
                settled,
                place -> next.leaving(new RowsLeft(left.snapshot(), left.file() + place.file(), place.row())));
    }

    private TableSlice part(TablePosition position, RowsLeft left, Session session) {
        List<Unread> all = left.snapshot()
                ? history.snapshot(position.version(), session)
                : history.added(position.version(), session);
        int stop = left.file();
        if (stop < all.size() && (left.rows() > 0 || weigh(all.get(stop)) > 2 * limits.rows())) {
            Unread large = all.get(stop);
            long until = left.rows() + Math.max(1, (long) ((double) large.rows() * limits.rows() / weigh(large)));
            String rows = "%1$s >= %2$s AND %1$s < %3$s".formatted(DeltaTable.ROW_IN_FILE, left.rows(), until);
            return until < large.rows()
                    ? slice(
                            List.of(large.file()),
                            rows,
                            position.leaving(new RowsLeft(left.snapshot(), stop, until)),
                            false,
                            left)
                    : upTo(stop + 1, rows, all, position, left);
        }
        long weight = 0;
        while (stop < all.size() && (stop == left.file() || weight + weigh(all.get(stop)) <= limits.rows())) {
            weight += weigh(all.get(stop++));
        }
        return upTo(stop, "true", all, position, left);
    }

    private static TableSlice upTo(
            int stop, String condition, List<Unread> all, TablePosition position, RowsLeft left) {
        List<DataFile> files =
                all.subList(left.file(), stop).stream().map(Unread::file).toList();
        if (stop == all.size()) {
            return slice(files, condition, position.leaving((RowsLeft) null), position.settled(), left);
        }
        // A raw table's ingestion times show where its writer's batches ended, even once the log no longer does.
        long readUpTo = all.subList(0, stop).stream()
                .mapToLong(unread -> unread.times().max())
                .max()
                .orElseThrow();
        boolean settled = left.snapshot() && readUpTo < all.get(stop).times().min();
        return slice(files, condition, position.leaving(new RowsLeft(left.snapshot(), stop, 0)), settled, left);
    }

    private long weigh(Unread unread) {
        return limits.weigh(unread.rows(), unread.file().size());
    }
}
