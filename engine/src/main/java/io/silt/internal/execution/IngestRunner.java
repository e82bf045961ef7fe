package io.silt.internal.execution;

import static java.util.Objects.requireNonNull;

import io.silt.SiltException;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.execution.batch.BatchProgress;
import io.silt.internal.ingest.Delivery;
import io.silt.internal.ingest.HubIngestor;
import io.silt.internal.ingest.HubPull;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.pipeline.StorageRules;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.StorageLayout;
import io.silt.internal.sql.Database;
import io.silt.internal.storage.Lease;
import io.silt.internal.storage.Location;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Runs a table that an event hub or a Kafka topic lands in, by pulling its events or taking those that the host delivers. */
public final class IngestRunner implements TableRunner {
    // A pull asks about each partition up to three times, and a hub answers 50 such questions a second.
    private static final Duration PACE_PER_PARTITION = Duration.ofMillis(100);

    private final PlannedTable.Writer definition;
    private final HubIngestor ingestor;
    private final TableOwnership ownership;
    private final Environment environment;
    private final DeltaTable table;
    private @Nullable HubPull pull;
    private volatile @Nullable Duration patience;

    private Instant lastRun = Instant.EPOCH;

    IngestRunner(
            PlannedTable planned,
            SourceSpec.FromHub hub,
            StorageLayout layout,
            Database database,
            Environment environment) {
        this.definition = requireNonNull(planned.writer());
        this.table = planned.delta();
        this.ownership = new TableOwnership(layout.checkpoint(definition.spec()), environment);
        Location capture = layout.capture(definition.spec(), hub);
        StorageRules.check(definition.spec(), planned.streamSchema().schema());
        Hub connected = definition
                .spec()
                .origin()
                .check("from.eventHubs.connection", () -> environment.hubs().apply(hub))
                .orElse(null);
        this.ingestor = new HubIngestor(
                hub, table, definition.spec().output().table(), connected, capture, database, environment.clock());
        this.environment = environment;
    }

    /** Lands what the Functions host delivered; unlike the rest, this is thread-safe. Returns how many were new. */
    public long ingest(List<Delivery> deliveries) {
        if (!ownership.isOpen()) {
            throw new SiltException("It is paused, so its events wait in the hub. silt resume lets them in.");
        }
        Instant time = environment.clock().instant();
        long start = System.nanoTime();
        long written = ingestor.ingest(deliveries);
        if (written > 0) {
            long delivered = deliveries.stream()
                    .mapToLong(delivery -> delivery.events().size())
                    .sum();
            report(
                    time,
                    start,
                    Delivery.oldest(deliveries).orElseThrow(),
                    new BatchProgress.Rows(
                            delivered, written, Map.of(), Map.of(), Map.of(), Math.max(0, delivered - written), 0, 0),
                    1);
        }
        return written;
    }

    /** Has runs that nobody asked for leave a partition to the trigger, until that has been silent for some time. */
    public void leaveToTrigger(Duration patience) {
        this.patience = patience;
    }

    /** Whether the last run fetched any event. */
    public boolean hasJustPulled() {
        return pull != null && pull.written() > 0;
    }

    @Override
    public TableOwnership ownership() {
        return ownership;
    }

    @Override
    public boolean verifyStored() {
        return ingestor.exists();
    }

    public HubIngestor ingestor() {
        return ingestor;
    }

    /** For a hub's table, a batch's id is the table's version, and all of the time counts as committing. */
    private void report(Instant time, long start, Instant waitingSince, BatchProgress.Rows rows, double done) {
        Duration duration = Duration.ofNanos(System.nanoTime() - start);
        BatchProgress.Timing timing =
                new BatchProgress.Timing(time, duration, duration, BatchProgress.waited(waitingSince, time));
        environment
                .listener()
                .accept(new BatchProgress(name(), table.log().known().version(), timing, rows, null, done));
    }

    @Override
    public PlannedTable.Writer definition() {
        return definition;
    }

    @Override
    public Duration pace() {
        return pull == null ? Duration.ZERO : PACE_PER_PARTITION.multipliedBy(pull.partitions());
    }

    @Override
    public boolean mayHaveWork() {
        return true;
    }

    @Override
    public boolean fireTrigger() {
        return trigger().isDue(lastRun, environment.clock().instant());
    }

    @Override
    public Optional<Lease> tryLease() {
        // The committed offsets already keep any number of writers apart.
        return Optional.of(() -> {});
    }

    @Override
    public boolean hasStarted() {
        return table.log().update().exists();
    }

    @Override
    public void begin() {
        lastRun = environment.clock().instant();
    }

    @Override
    public void fixEnd() {
        pull = ingestor.startPull(null);
    }

    @Override
    public void fixEndUnasked() {
        pull = ingestor.startPull(patience);
    }

    @Override
    public OptionalLong runBatch() {
        HubPull running = requireNonNull(pull);
        Instant time = environment.clock().instant();
        long start = System.nanoTime();
        long before = running.written();
        boolean stepped = running.step();

        if (running.written() > before) {
            report(
                    time,
                    start,
                    running.waitingSince(),
                    BatchProgress.Rows.passed(running.written() - before),
                    (double) running.written() / (running.written() + running.remaining()));
        }
        return stepped ? OptionalLong.of(running.written() - before) : OptionalLong.empty();
    }

    @Override
    public void end(boolean complete) {
        lastRun = complete ? lastRun : Instant.EPOCH;
    }

    @Override
    public boolean isDrained() {
        return ingestor.isDrained();
    }

    @Override
    public void close() {
        ingestor.close();
    }
}
