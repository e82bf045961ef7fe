package io.silt.internal.admin;

import static io.silt.internal.sql.Sql.quote;

import io.silt.internal.delta.maintenance.Compaction;
import io.silt.internal.delta.maintenance.RowRemoval;
import io.silt.internal.delta.maintenance.Vacuum;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.Snapshot;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.TableOwnership;
import io.silt.internal.pipeline.RetainSpec;
import io.silt.internal.pipeline.TableOptions;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.schema.DataType;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Cooldown;
import io.silt.internal.util.Micros;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The maintenance of one table, and what a warm process remembers to tell without a request that none is due. */
final class TableUpkeep {
    private static final Logger LOG = LoggerFactory.getLogger(TableUpkeep.class);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMinutes(10);
    private static final Duration EXPIRY_INTERVAL = Duration.ofMinutes(10);
    // For what other processes have committed.
    private static final Duration LOOK_INTERVAL = Duration.ofMinutes(10);

    private final PlannedTable table;
    private final Dependents dependents;
    private final Database database;
    private final Clock clock;
    private final DailyVacuum vacuum;
    private final Cooldown failure = new Cooldown(PAUSE_AFTER_FAILURE);
    private final Cooldown lastExpiry = new Cooldown(EXPIRY_INTERVAL);
    private final Cooldown lastLook = new Cooldown(LOOK_INTERVAL);
    private long compactAt = -1;

    TableUpkeep(PlannedTable table, Dependents dependents, Database database, Clock clock) {
        this.table = table;
        this.dependents = dependents;
        this.database = database;
        this.clock = clock;
        this.vacuum = new DailyVacuum(
                dependents.checkpointOf(table).folder(),
                table.writer() == null ? "quarantine-" : "",
                () -> newVacuum(Vacuum.Options.DEFAULT),
                clock);
    }

    /** Does what is due, and returns whether nothing of that is left. A failure only puts it off. */
    boolean runDue(TableOwnership ownership, BooleanSupplier stop) {
        if (!failure.isOver(clock.instant())) {
            return false;
        }
        try {
            if (!lastLook.isOver(clock.instant())
                    && !isAnythingDue(table.delta().log().known())) {
                return true;
            }
            if (stop.getAsBoolean()) {
                return false;
            }
            boolean done = !ownership.isOpen() || runDue(table.delta().log().update(), stop);
            lastLook.start(clock.instant());
            return done;
        } catch (RuntimeException e) {
            failure.start(clock.instant());
            LOG.warn(
                    "Maintenance is put off for {}",
                    Failures.in(table.name(), e).getMessage());
            return false;
        }
    }

    private boolean runDue(Snapshot snapshot, BooleanSupplier stop) {
        if (!snapshot.exists()) {
            return true;
        }
        if (isExpiryDue()) {
            expire();
        }
        if (isCompactionDue(snapshot)) {
            compact(false, stop);
            if (stop.getAsBoolean()) {
                return false;
            }
            compactAt = snapshot.version();
        }
        return !isVacuumDue(snapshot) || vacuum.run(created(snapshot), stop);
    }

    private boolean isAnythingDue(Snapshot known) {
        return known.exists() && (isExpiryDue() || isVacuumDue(known) || isCompactionDue(known));
    }

    private boolean isExpiryDue() {
        return retain() != null && lastExpiry.isOver(clock.instant());
    }

    private boolean isCompactionDue(Snapshot snapshot) {
        if (!isOn(snapshot, TableOptions.AUTO_COMPACT) || snapshot.version() == compactAt) {
            return false;
        }
        boolean due = Compaction.isWorthwhile(table.delta().log().knownFiles());
        compactAt = due ? -1 : snapshot.version();
        return due;
    }

    private boolean isVacuumDue(Snapshot snapshot) {
        return isOn(snapshot, TableOptions.AUTO_VACUUM) && vacuum.isDue(created(snapshot));
    }

    private Instant created(Snapshot snapshot) {
        return Instant.ofEpochMilli(table.delta().metadata(snapshot).created());
    }

    private static boolean isOn(Snapshot snapshot, String property) {
        return snapshot.property(property).map(Boolean::parseBoolean).orElse(true);
    }

    Compaction.Result compact(boolean thorough, BooleanSupplier stop) {
        try (Session session = database.newSession()) {
            return new Compaction(table.delta(), session).run(thorough, stop);
        }
    }

    Vacuum newVacuum(Vacuum.Options options) {
        return new Vacuum(table.delta(), dependents.ownerOf(table), options, database, clock);
    }

    private @Nullable RetainSpec retain() {
        return table.writer() == null
                ? null
                : table.writer().spec().output().table().retain();
    }

    /** Waits for the tables that stream from it to start, since they would never get the expired rows. */
    void expire() {
        RetainSpec retain = retain();
        if (retain == null || !dependents.allHaveStarted(table)) {
            return;
        }
        Instant now = clock.instant();
        long known = table.delta().log().known().txnVersion(LogKeys.EXPIRED).orElse(Micros.NEVER);
        long wanted = cutoff(retain, now);
        long before = wanted <= known
                ? wanted
                : cutoff(retain, dependents.checkpointOf(table).confirm(now));
        try (Session session = database.newSession()) {
            new RowRemoval(table.delta(), quote(retain.column()) + " < " + Sql.timestamp(before), session)
                    .commit(PendingCommit.Kind.EXPIRE, Map.of(LogKeys.EXPIRED, Math.max(known, before)));
        }
        lastExpiry.start(now);
    }

    private long cutoff(RetainSpec retain, Instant now) {
        // On the hour, so that cold instances do not rewrite the file at the edge time and again.
        Instant cutoff = retain.span()
                .before(now)
                .truncatedTo(retain.span().longest().toDays() > 0 ? ChronoUnit.HOURS : ChronoUnit.MINUTES);
        boolean byDay = table.streamSchema().schema().require(retain.column()).type() == DataType.Primitive.DATE;
        return Micros.of(byDay ? cutoff.truncatedTo(ChronoUnit.DAYS) : cutoff);
    }
}
