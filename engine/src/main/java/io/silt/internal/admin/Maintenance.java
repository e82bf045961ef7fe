package io.silt.internal.admin;

import static io.silt.internal.sql.Sql.quote;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.silt.SiltException;
import io.silt.internal.checkpoint.Checkpoint;
import io.silt.internal.delta.maintenance.Compaction;
import io.silt.internal.delta.maintenance.RowRemoval;
import io.silt.internal.delta.maintenance.Vacuum;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.Retention;
import io.silt.internal.delta.protocol.Snapshot;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.pipeline.RetainSpec;
import io.silt.internal.pipeline.TableOptions;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.Planner;
import io.silt.internal.schema.DataType;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StoredObject;
import io.silt.internal.util.Clocks;
import io.silt.internal.util.Cooldown;
import io.silt.internal.util.Micros;
import io.silt.internal.util.Threads;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the tables of a pipeline compact, and free of what nobody needs. It can run beside their writers. */
public final class Maintenance {
    private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);
    private static final Duration VACUUM_INTERVAL = Duration.ofDays(1);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMinutes(10);
    private static final Duration EXPIRY_INTERVAL = Duration.ofMinutes(10);
    private static final int DELETES_AT_ONCE = 64;

    /** What a vacuum of one table removed, or would remove. Its checkpoint's leftovers count as data. */
    public record Vacuumed(String table, List<Location> data, long dataBytes, List<Location> log) {}

    private final Planner planner;
    private final Dependents dependents;
    private final Database database;
    private final Clock clock;
    private final Map<String, Long> compactedAt = new HashMap<>();
    private final Map<String, Instant> vacuumedAt = new HashMap<>();
    private final Map<String, Cooldown> expiries = new HashMap<>();
    private final Map<String, Cooldown> failures = new HashMap<>();

    public Maintenance(Planner planner, Dependents dependents, Database database, Clock clock) {
        this.planner = planner;
        this.dependents = dependents;
        this.database = database;
        this.clock = clock;
    }

    /** Merges all small files of one table, or of all. */
    public Map<String, Compaction.Result> optimize(@Nullable String only, BooleanSupplier stop) {
        Map<String, Compaction.Result> results = new LinkedHashMap<>();
        stored(only)
                .forEach(table ->
                        results.put(table.name(), Failures.naming(table.name(), () -> compact(table, true, stop))));
        return results;
    }

    /** Vacuums one table, or all. Replaced data files stay for {@code retain}, or else as the table's properties say. */
    public List<Vacuumed> vacuum(
            @Nullable String only, @Nullable Duration retain, boolean dryRun, BooleanSupplier stop) {
        return stored(only).stream()
                .map(table -> Failures.naming(table.name(), () -> {
                    if (!dryRun) {
                        expire(table);
                    }
                    Vacuumed garbage = garbage(table, retain);
                    if (!dryRun && !remove(garbage, stop)) {
                        throw new SiltException("Stopped before the end. The next vacuum removes the rest.");
                    }
                    return garbage;
                }))
                .toList();
    }

    private List<PlannedTable> stored(@Nullable String only) {
        if (only != null && dependents.isOnSpark(planner.requireWritten(only))) {
            throw new SiltException(only + " runs on Spark. Use OPTIMIZE and VACUUM there.");
        }
        return (only == null ? planner.written() : List.of(planner.requireWritten(only)))
                .stream()
                        .filter(table -> !dependents.isOnSpark(table))
                        .filter(table -> Failures.naming(
                                table.name(), () -> table.delta().log().update().exists()))
                        .toList();
    }

    /**
     * Does what is due for the tables that some runners write. A failure only puts that off.
     *
     * @return whether nothing that is due was left undone
     */
    public synchronized boolean runDue(List<TableRunner> runners, BooleanSupplier stop) {
        for (PlannedTable table : planner.written()) {
            Cooldown failure = failures.computeIfAbsent(table.name(), absent -> new Cooldown(PAUSE_AFTER_FAILURE));
            Optional<TableRunner> writer = runners.stream()
                    .filter(runner -> runner.name().equals(table.writtenBy()))
                    .findFirst();
            if (failure.isOver(clock.instant()) && !stop.getAsBoolean() && writer.isPresent()) {
                try {
                    if (writer.get().ownership().isOpen()) {
                        runDue(table, stop);
                    }
                } catch (RuntimeException e) {
                    failure.start(clock.instant());
                    LOG.warn(
                            "Maintenance is put off for {}",
                            Failures.in(table.name(), e).getMessage());
                }
            }
        }
        return !stop.getAsBoolean();
    }

    private void runDue(PlannedTable table, BooleanSupplier stop) {
        Snapshot snapshot = table.delta().log().update();
        if (!snapshot.exists()) {
            return;
        }
        if (lastExpiry(table).isOver(clock.instant())) {
            expire(table);
        }
        if (isOn(snapshot, TableOptions.AUTO_COMPACT)
                && compactedAt.getOrDefault(table.name(), -1L) != snapshot.version()) {
            compact(table, false, stop);
            compactedAt.put(table.name(), stop.getAsBoolean() ? -1 : snapshot.version());
        }
        // Stored, since the instances of a function app come and go.
        Location note = dependents
                .checkpointOf(table)
                .folder()
                .child(table.writer() == null ? "quarantine-vacuumed" : "vacuumed");
        Instant now = clock.instant();
        Predicate<Instant> isLongAgo = time -> !time.plus(VACUUM_INTERVAL).isAfter(now) || Clocks.isInFuture(time, now);
        Instant known = vacuumedAt.getOrDefault(
                table.name(),
                Instant.ofEpochMilli(table.delta().metadata(snapshot).created()));
        if (isOn(snapshot, TableOptions.AUTO_VACUUM) && isLongAgo.test(known) && !stop.getAsBoolean()) {
            Instant last = note.read()
                    .map(text -> Micros.toInstant(NumberUtils.toLong(new String(text, UTF_8))))
                    .orElse(known);
            if (isLongAgo.test(last) && remove(garbage(table, null), stop)) {
                note.write(String.valueOf(Micros.of(now)).getBytes(UTF_8));
                last = now;
            }
            vacuumedAt.put(table.name(), last);
        }
    }

    /** Waits for the tables that stream from it to start, since they would never get the expired rows. */
    private void expire(PlannedTable table) {
        RetainSpec retain = table.writer() == null
                ? null
                : table.writer().spec().output().table().retain();
        if (retain == null || !dependents.allHaveStarted(table)) {
            return;
        }
        Instant now = clock.instant();
        long known = table.delta().log().known().txnVersion(LogKeys.EXPIRED).orElse(Micros.NEVER);
        long wanted = cutoff(table, retain, now);
        long before = wanted <= known
                ? wanted
                : cutoff(table, retain, dependents.checkpointOf(table).confirm(now));
        try (Session session = database.newSession()) {
            new RowRemoval(table.delta(), quote(retain.column()) + " < " + Sql.timestamp(before), session)
                    .commit(PendingCommit.Kind.EXPIRE, Map.of(LogKeys.EXPIRED, Math.max(known, before)));
        }
        lastExpiry(table).start(now);
    }

    private Cooldown lastExpiry(PlannedTable table) {
        return expiries.computeIfAbsent(table.name(), absent -> new Cooldown(EXPIRY_INTERVAL));
    }

    private static long cutoff(PlannedTable table, RetainSpec retain, Instant now) {
        // On the hour, so that cold instances do not rewrite the file at the edge time and again.
        Instant cutoff = retain.span()
                .before(now)
                .truncatedTo(retain.span().longest().toDays() > 0 ? ChronoUnit.HOURS : ChronoUnit.MINUTES);
        boolean byDay = table.streamSchema().schema().require(retain.column()).type() == DataType.Primitive.DATE;
        return Micros.of(byDay ? cutoff.truncatedTo(ChronoUnit.DAYS) : cutoff);
    }

    private static boolean isOn(Snapshot snapshot, String property) {
        return snapshot.property(property).map(Boolean::parseBoolean).orElse(true);
    }

    private Compaction.Result compact(PlannedTable table, boolean thorough, BooleanSupplier stop) {
        try (Session session = database.newSession()) {
            return new Compaction(table.delta(), session).run(thorough, stop);
        }
    }

    private Vacuumed garbage(PlannedTable table, @Nullable Duration retain) {
        Retention stated = Retention.of(table.delta().log().update());
        try (Session session = database.newSession()) {
            Vacuum.Garbage garbage = new Vacuum(table.delta(), session, clock.instant())
                    .find(
                            new Retention(requireNonNullElse(retain, stated.files()), stated.log()),
                            () -> new Vacuum.Needs(dependents.readers(table), dependents.pendingFiles(table)));
            Checkpoint checkpoint = dependents.checkpointOf(table);
            List<StoredObject> leftovers = table.writer() == null
                    ? List.of()
                    : checkpoint.leftovers(clock.instant().minus(Vacuum.ORPHAN_AGE));
            return new Vacuumed(
                    table.name(),
                    Stream.concat(garbage.data().stream(), leftovers.stream().map(checkpoint.folder()::locate))
                            .toList(),
                    garbage.dataBytes()
                            + leftovers.stream().mapToLong(StoredObject::size).sum(),
                    garbage.log());
        }
    }

    /** Returns whether it got to the end. */
    private static boolean remove(Vacuumed garbage, BooleanSupplier stop) {
        List<Location> data = garbage.data();
        for (int first = 0; first < data.size() && !stop.getAsBoolean(); first += DELETES_AT_ONCE) {
            Threads.each(data.subList(first, Math.min(data.size(), first + DELETES_AT_ONCE)), Location::delete);
        }
        garbage.log().stream().takeWhile(file -> !stop.getAsBoolean()).forEach(Location::delete);
        return !stop.getAsBoolean();
    }
}
