package io.silt.internal.ingest;

import io.silt.SiltException;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.delta.protocol.Snapshot;
import io.silt.internal.delta.protocol.TableMetadata;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.pipeline.TableOptions;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.schema.RawTables;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Threads;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/** The Delta table that a hub lands in. Rows and offsets change in one commit, which concurrent callers share. */
final class BronzeWriter {
    private static final long FILE_BYTES = 16 << 20;

    private record Request(
            List<OffsetRange> ranges, Function<HubOffsets, Map<String, Long>> also, CompletableFuture<Long> written) {}

    private final DeltaTable table;
    private final TableOptions options;
    private final SourceSpec.FromHub hub;
    private final boolean tracksFrontier;
    private final Database database;
    private final Clock clock;
    private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();
    private final Object committer = new Object();

    BronzeWriter(
            DeltaTable table,
            TableOptions options,
            SourceSpec.FromHub hub,
            boolean tracksFrontier,
            Database database,
            Clock clock) {
        this.options = options;
        this.table = table;
        this.hub = hub;
        this.tracksFrontier = tracksFrontier;
        this.database = database;
        this.clock = clock;
    }

    HubOffsets offsets() {
        return checked(table.log().update());
    }

    /** The offsets as this process last saw them, without waiting for a commit under way. */
    HubOffsets knownOffsets() {
        return new HubOffsets(table.log().known());
    }

    private HubOffsets checked(Snapshot snapshot) {
        Optional<String> holds = snapshot.property(LogKeys.HUB);
        if (snapshot.exists() && !holds.equals(Optional.of(hub.identity()))) {
            throw new SiltException(
                    "%s holds %s, so its positions say nothing about '%s'. Land that hub in a table of its own."
                            .formatted(
                                    table.location(),
                                    holds.map(BronzeWriter::title).orElse("other data"),
                                    hub.identity()));
        }
        table.log().requireUnrestored(snapshot.with(metadata(snapshot)));
        return new HubOffsets(snapshot);
    }

    private static String title(String identity) {
        return (identity.startsWith(SourceSpec.FromKafka.IDENTITY_PREFIX) ? "the topic '" : "the event hub '")
                + identity + "'";
    }

    /**
     * Commits those of the ranges that still apply. The caller looks at the offsets to see what is left to do.
     *
     * @return how many of their events this wrote
     */
    long commit(List<OffsetRange> ranges) {
        return commit(ranges, offsets -> Map.of());
    }

    /** Like {@link #commit(List)}, with further transaction versions, which are worked out from the offsets after it. */
    long commit(List<OffsetRange> ranges, Function<HubOffsets, Map<String, Long>> also) {
        if (ranges.isEmpty()) {
            return 0;
        }
        Request request = new Request(ranges, also, new CompletableFuture<>());
        waiting.add(request);
        synchronized (committer) {
            if (!request.written().isDone()) {
                commitWaiting();
            }
        }
        return Threads.await(request.written());
    }

    private void commitWaiting() {
        List<Request> requests = new ArrayList<>();
        for (Request next = waiting.poll(); next != null; next = waiting.poll()) {
            requests.add(next);
        }
        try {
            Set<OffsetRange> committed = Collections.newSetFromMap(new IdentityHashMap<>());
            committed.addAll(write(requests));
            for (Request request : requests) {
                request.written()
                        .complete(request.ranges().stream()
                                .filter(committed::contains)
                                .mapToLong(range -> range.events().size())
                                .sum());
            }
        } catch (RuntimeException | Error e) {
            requests.forEach(request -> request.written().completeExceptionally(e));
        }
    }

    private List<OffsetRange> write(List<Request> requests) {
        HubOffsets before = knownOffsets();
        Set<HubOffsets.HubPartition> taken = new HashSet<>();
        List<OffsetRange> ranges = requests.stream()
                .flatMap(request -> request.ranges().stream())
                .filter(range -> range.appliesTo(before) && taken.add(range.hubPartition()))
                .toList();
        if (ranges.isEmpty()) {
            return ranges;
        }
        List<DataFile> files = store(ranges);
        AtomicBoolean applied = new AtomicBoolean();
        table.log().commit(snapshot -> {
            HubOffsets offsets = checked(snapshot);
            applied.set(ranges.stream().allMatch(range -> range.appliesTo(offsets)));
            Map<String, Long> changes = OffsetRange.txnVersions(ranges, offsets);
            requests.forEach(request -> changes.putAll(request.also().apply(offsets.with(changes))));
            return applied.get() ? Optional.of(change(offsets, files, changes)) : Optional.empty();
        });
        return applied.get() ? ranges : List.of();
    }

    /** Lets the frontier pass the partitions that are read to their ends. */
    void release(PartitionEnds ends) {
        if (!ends.txnVersions(knownOffsets()).isEmpty()) {
            commitVersions(ends::txnVersions);
        }
    }

    /** Commits transaction versions without rows, unless {@code plan} returns none and the table exists. */
    HubOffsets commitVersions(Function<HubOffsets, Map<String, Long>> plan) {
        return new HubOffsets(table.log().commit(snapshot -> {
            HubOffsets offsets = checked(snapshot);
            Map<String, Long> changes = plan.apply(offsets);
            return changes.isEmpty() && metadata(snapshot).equals(snapshot.metadata())
                    ? Optional.empty()
                    : Optional.of(change(offsets, List.of(), changes));
        }));
    }

    private PendingCommit change(HubOffsets before, List<DataFile> files, Map<String, Long> changes) {
        Map<String, Long> txnVersions = new HashMap<>(changes);
        if (tracksFrontier || before.snapshot().txnVersion(LogKeys.FRONTIER).isPresent()) {
            txnVersions.put(LogKeys.FRONTIER, before.with(changes).frontier());
        }
        TableMetadata metadata = metadata(before.snapshot());
        return new PendingCommit(
                PendingCommit.Kind.STREAMING_UPDATE,
                metadata.equals(before.snapshot().metadata()) ? null : metadata,
                files,
                List.of(),
                txnVersions);
    }

    private TableMetadata metadata(Snapshot snapshot) {
        return Optional.ofNullable(snapshot.metadata())
                .orElseGet(() -> TableMetadata.create(RawTables.EVENTS, clock.instant())
                        .withProperty(LogKeys.HUB, hub.identity()))
                .withProperties(options.properties());
    }

    /** Writes one file after another, since DuckDB holds several copies of all that goes into one. */
    private List<DataFile> store(List<OffsetRange> ranges) {
        Iterator<Map.Entry<String, HubEvent>> events = ranges.stream()
                .flatMap(range -> range.events().stream()
                        .map(event -> Map.entry(range.hubPartition().partition(), event)))
                .iterator();
        List<DataFile> files = new ArrayList<>();
        while (events.hasNext()) {
            try (Session session = database.newSession()) {
                String rows = session.load(RawTables.EVENTS.definitions(), appender -> {
                    for (long bytes = 0; bytes < FILE_BYTES && events.hasNext(); ) {
                        Map.Entry<String, HubEvent> next = events.next();
                        next.getValue()
                                .appendTo(appender.beginRow(), next.getKey())
                                .endRow();
                        bytes += next.getValue().bodyBytes();
                    }
                });
                table.write(session, RawTables.EVENTS, "FROM " + rows).ifPresent(files::add);
            }
        }
        return files;
    }

    /** By partition, the least sequence number among the rows enqueued at or after a time. */
    Map<String, Long> firstSince(long enqueued, long version) {
        List<DataFile> files = table.log().at(version).files().stream()
                .filter(file -> file.timeRange(RawTables.ENQUEUED_TIME).max() >= enqueued)
                .toList();
        try (Session session = database.newSession()) {
            Map<String, Long> first = new HashMap<>();
            session.forEach(
                    "SELECT \"partition\", min(sequenceNumber) FROM (%s) WHERE enqueuedTime >= %s GROUP BY ALL"
                            .formatted(table.read(session, RawTables.EVENTS, files), Sql.timestamp(enqueued)),
                    row -> first.put(row.getString(1), row.getLong(2)));
            return first;
        }
    }
}
