package io.silt.internal.source.table;

import static io.silt.internal.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.LogEntry;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.source.table.TableHistory.Unread;
import io.silt.internal.source.table.TablePosition.Begun;
import io.silt.internal.source.table.TablePosition.TimesLeft;
import io.silt.internal.source.table.TableSlice.Place;
import io.silt.internal.sql.Session;
import io.silt.internal.util.Micros;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Cuts batches from a table in the order of a time column, so that the order of its files makes no row late.
 *
 * <p>A row that turns up below the time already reached is taken with the next batch. So a wrong frontier can disturb
 * the order, but never lose a row.
 */
final class TimeOrder {
    private static final long NO_LIMIT = Long.MAX_VALUE;

    private final DeltaTable table;
    private final TableHistory history;
    private final BatchLimits limits;

    TimeOrder(DeltaTable table, TableHistory history, BatchLimits limits) {
        this.table = table;
        this.history = history;
        this.limits = limits;
    }

    /** Follows the log up to {@code end}, and takes only rows below the table's frontier. */
    TableSlice belowFrontier(TablePosition from, TimesLeft left, long end, Session session) {
        List<Unread> known = unread(from, left, session);
        List<Unread> fresh = new ArrayList<>();
        TablePosition position = from;
        long frontier = left.frontier();
        long ready = ready(known, left, frontier);
        while (position.version() < end
                && ready < limits.rows()
                && position.version() - from.version() < limits.files()) {
            LogEntry commit = history.commit(position.version() + 1);
            fresh.addAll(history.added(commit.version(), session));
            frontier = frontierAfter(commit, frontier);
            position = position.after(commit);
            ready = ready(known, left, frontier) + weigh(below(Math.max(frontier, left.from()), fresh));
        }
        return slice(from.leaving(left), known, fresh, position, frontier, cut(known, fresh, left, frontier, session));
    }

    /** Takes what is left of a slice that was too large for one batch. */
    TableSlice resume(TablePosition from, TimesLeft left, Begun begun, Session session) {
        List<Unread> known = unread(from, left, session);
        List<Unread> fresh = new ArrayList<>();
        TablePosition position = from;
        long frontier = left.frontier();
        while (position.version() < begun.version()) {
            LogEntry commit = history.commit(position.version() + 1);
            fresh.addAll(history.added(commit.version(), session));
            frontier = frontierAfter(commit, frontier);
            position = position.after(commit);
        }
        return slice(from, known, fresh, position, frontier, begun.cut());
    }

    private static long frontierAfter(LogEntry commit, long before) {
        return Math.max(before, commit.txnVersions().getOrDefault(LogKeys.FRONTIER, before));
    }

    // Once the frontier is reached, the files that straddle it have nothing to give until it moves.
    private long ready(List<Unread> known, TimesLeft left, long frontier) {
        return frontier > left.from() ? weigh(below(frontier, known)) : 0;
    }

    /** Takes what is left up to the position's version. */
    TableSlice rest(TablePosition from, TimesLeft left, Session session) {
        List<Unread> known = unread(from, left, session);
        return slice(from, known, List.of(), from, left.frontier(), cut(known, List.of(), left, NO_LIMIT, session));
    }

    private List<Unread> unread(TablePosition position, TimesLeft left, Session session) {
        history.keepFrom(position, left.since(), left.column());
        List<Unread> files = new ArrayList<>(left.snapshot() ? history.snapshot(left.since(), session) : List.of());
        for (long version = left.since() + (left.snapshot() ? 1 : 0); version <= position.version(); version++) {
            files.addAll(history.added(version, session));
        }
        files.removeIf(file -> file.times().max() < left.from());
        return files;
    }

    /** The unread rows below {@code cut}. The {@code fresh} files are those added after {@code from}, up to {@code to}. */
    private TableSlice slice(
            TablePosition from, List<Unread> known, List<Unread> fresh, TablePosition to, long frontier, long cut) {
        TimesLeft left = requireNonNull(from.timesLeft());
        Begun first = requireNonNullElse(left.begun(), new Begun(to.version(), cut, 0, 0));
        // Rows without a time count as the earliest: they go with the first batch that takes anything.
        List<Unread> begun = cut == left.from() ? List.of() : reaching(cut, known, left.from() == Micros.NEVER);
        List<DataFile> files = Stream.concat(begun.stream(), reaching(cut, fresh, cut != Micros.NEVER).stream())
                .skip(first.file())
                .map(Unread::file)
                .toList();
        String time = time(left.column());
        String condition = "%s AND (%s >= %s OR %s >= %s)"
                .formatted(
                        cut == NO_LIMIT ? "true" : time + " < " + cut,
                        DeltaTable.FILE,
                        begun.size() - first.file(),
                        time,
                        bigint(left.from()));
        if (first.row() > 0) {
            condition += " AND NOT " + new Place(0, first.row()).rowsBefore(files.size());
        }

        TimesLeft rest = Stream.concat(known.stream(), fresh.stream())
                .filter(file -> cut != NO_LIMIT && file.times().max() >= cut)
                .findFirst()
                .map(file -> new TimesLeft(file.inSnapshot(), file.version(), left.column(), cut, frontier))
                .orElse(null);
        return TableSlice.of(
                files,
                condition,
                to.leaving(rest),
                to.settled(),
                place -> from.leaving(
                        left.having(new Begun(to.version(), cut, first.file() + place.file(), place.row()))));
    }

    private long cut(List<Unread> known, List<Unread> fresh, TimesLeft left, long ceiling, Session session) {
        List<Unread> all = Stream.concat(known.stream(), fresh.stream()).toList();
        return Math.max(left.from(), cut(below(ceiling, all), left, ceiling, session));
    }

    /** The time below which about one batch of rows lies, or more where many have the same time. */
    private long cut(List<Unread> ready, TimesLeft left, long ceiling, Session session) {
        if (weigh(ready) <= 2 * limits.rows()) {
            return ceiling;
        }
        long bound = ceiling;
        long weight = 0;
        for (Unread file : ready.stream()
                .sorted(Comparator.comparingLong(file -> file.times().max()))
                .toList()) {
            weight += weigh(List.of(file));
            if (weight >= limits.rows() && file.times().max() >= left.from()) {
                bound = file.times().max() < ceiling ? file.times().max() + 1 : ceiling;
                break;
            }
        }
        List<Unread> candidates = below(bound, ready);
        if (weigh(candidates) <= 2 * limits.rows()) {
            return bound;
        }
        // The files overlap in time, so only the rows themselves can tell.
        long rows =
                (long) ((double) candidates.stream().mapToLong(Unread::rows).sum() * limits.rows() / weigh(candidates));
        Schema column = new Schema(List.of(new Column(left.column(), DataType.Primitive.TIMESTAMP)));
        String times = "SELECT %s AS t FROM (%s)"
                .formatted(
                        time(left.column()),
                        table.read(
                                session,
                                column,
                                candidates.stream().map(Unread::file).toList()));
        return session.number("SELECT t + 1 FROM (%s) WHERE t >= %s AND t < %s ORDER BY t LIMIT 1 OFFSET %s"
                        .formatted(times, bigint(left.from()), bound, rows))
                .orElse(bound);
    }

    private static String time(String column) {
        return "coalesce(epoch_us(%s), %s)".formatted(quote(column), bigint(Micros.NEVER));
    }

    // Written as a number, the least long would make DuckDB compare in 128 bits.
    private static String bigint(long value) {
        return "'" + value + "'::BIGINT";
    }

    private static List<Unread> below(long time, List<Unread> files) {
        return reaching(time, files, false);
    }

    private static List<Unread> reaching(long time, List<Unread> files, boolean orNull) {
        return files.stream()
                .filter(file ->
                        file.times().min() < time || (orNull && file.times().hasNulls()))
                .toList();
    }

    private long weigh(List<Unread> files) {
        return files.stream()
                .mapToLong(file -> limits.weigh(file.rows(), file.file().size()))
                .sum();
    }
}
