package io.silt.internal.ingest;

import static io.silt.internal.sql.Sql.literal;
import static java.util.Objects.requireNonNullElse;

import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.ingest.HubOffsets.CommittedOffset;
import io.silt.internal.ingest.hub.Hub;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.schema.RawTables;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.util.Base64;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.LongStream;

/** Holds single events of a hub against a table's rows, where names and creation times leave open whose they are. */
final class EventComparison {
    // Capture's times are whole seconds.
    private static final long TIME_SLACK_MICROS = 1_000_000;

    enum Likeness {
        /** The table has a row of this number, enqueue time and body. */
        SAME,
        /** Only the time or only the body is the row's. */
        ALIKE,
        DIFFERENT,
        NOT_IN_TABLE,
        NO_LONGER_IN_HUB,
        NOT_YET_IN_HUB;

        /** Whether the row cannot have come from this hub, nor from one that it copies. */
        boolean isForeign() {
            return this == DIFFERENT || this == NOT_YET_IN_HUB;
        }
    }

    private final Hub hub;
    private final DeltaTable table;
    private final Database database;

    EventComparison(Hub hub, DeltaTable table, Database database) {
        this.hub = hub;
        this.table = table;
        this.database = database;
    }

    /** Compares the event at an offset. Its row is looked for around the offset's time and the event's. */
    Likeness at(HubOffsets offsets, String partition, CommittedOffset committed) {
        long number = committed.sequenceNumber();
        Hub.Extent extent = hub.extent(partition);
        if (number > extent.last()) {
            return Likeness.NOT_YET_IN_HUB;
        }
        if (number < extent.first()) {
            return Likeness.NO_LONGER_IN_HUB;
        }
        HubEvent event = hub.read(partition, new Hub.Range(number, null, number, 1, Long.MAX_VALUE))
                .get(0);
        return event.sequenceNumber() == number
                ? compare(offsets, partition, event, committed)
                : Likeness.NO_LONGER_IN_HUB;
    }

    private Likeness compare(HubOffsets offsets, String partition, HubEvent event, CommittedOffset committed) {
        List<DataFile> files = table.log().at(offsets.snapshot().version()).files().stream()
                .filter(file -> LongStream.of(event.enqueuedMicros(), committed.enqueued())
                        .anyMatch(time -> covers(file, time)))
                .toList();
        try (Session session = database.newSession()) {
            OptionalLong agreements = session.number("""
                    SELECT max((enqueuedTime = %s)::INTEGER + (coalesce(to_base64(body), '') = %s)::INTEGER)
                    FROM (%s) WHERE "partition" = %s AND sequenceNumber = %s""".formatted(
                            Sql.timestamp(event.enqueuedMicros()),
                            literal(Base64.getEncoder().encodeToString(requireNonNullElse(event.body(), new byte[0]))),
                            table.read(session, RawTables.EVENTS, files),
                            literal(partition),
                            event.sequenceNumber()));
            return switch ((int) agreements.orElse(-1)) {
                case 2 -> Likeness.SAME;
                case 1 -> Likeness.ALIKE;
                case 0 -> Likeness.DIFFERENT;
                default -> Likeness.NOT_IN_TABLE;
            };
        }
    }

    private static boolean covers(DataFile file, long time) {
        DataFile.TimeRange range = file.timeRange(RawTables.ENQUEUED_TIME);
        return range.min() <= time && time - TIME_SLACK_MICROS <= range.max();
    }

    /**
     * The offset as it would be in a replica of the table's hub. A replica that lagged at the failover has given the last
     * numbers to newer events.
     */
    CommittedOffset inReplica(String partition, CommittedOffset committed) {
        Hub.Extent extent = hub.extent(partition);
        long shared = extent.last();
        if (committed.sequenceNumber() >= 0
                && extent.first() <= extent.last()
                && Micros.of(extent.lastEnqueued()) > committed.enqueued()) {
            Hub.Range newer = new Hub.Range(
                    extent.first(),
                    Micros.toInstant(committed.enqueued()).plusMillis(1),
                    extent.last(),
                    1,
                    Long.MAX_VALUE);
            shared = hub.read(partition, newer).get(0).sequenceNumber() - 1;
        }
        return new CommittedOffset(Math.min(shared, committed.sequenceNumber()), committed.enqueued());
    }
}
