package io.silt.internal.source.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.silt.internal.ingest.capture.CaptureFile;
import io.silt.internal.ingest.capture.CapturePath;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.schema.RawTables;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.BatchLimits;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.Location;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/** The Avro files of Event Hubs Capture as the rows of a hub. A file's offset counts events. */
final class CaptureRows implements FileRows {
    private final BatchLimits limits;
    private final CRC32C checksum = new CRC32C();
    private @Nullable CaptureFile open;

    CaptureRows(BatchLimits limits) {
        this.limits = limits;
    }

    @Override
    public Schema schema() {
        return RawTables.EVENTS;
    }

    @Override
    public Schema metadata() {
        return RawTables.CAPTURE_METADATA;
    }

    @Override
    public String collect(Source.Context context, long ingested, Consumer<Intake> fill) {
        String table = context.session()
                .load(
                        "%s, file VARCHAR, %s VARCHAR, ordinal BIGINT"
                                .formatted(schema().definitions(), RawTables.DAMAGE),
                        appender -> fill.accept((file, from, taken) -> take(file, from, appender, taken)));
        return "SELECT %s, %s, %s AS %s FROM %s"
                .formatted(
                        schema().casts(),
                        Lineage.start("ordinal", RawTables.ENQUEUED_TIME),
                        RawTables.struct(metadata()),
                        Lineage.METADATA,
                        table);
    }

    private FileProgress take(Location file, FileProgress from, DuckDBAppender appender, Taken taken) {
        CaptureFile events = open == null ? resume(file, from) : open;
        String partition =
                CapturePath.of(file.key()).map(CapturePath::partition).orElse(null);
        long count = 0;
        long most = taken.rowsForFile();
        while (count < most && taken.bytes <= limits.textBytes() && events.hasNext()) {
            HubEvent event = pass(events.next());
            Session.append(
                    appender,
                    row -> event.appendTo(row, partition)
                            .append(from.name())
                            .appendNull()
                            .append(taken.rows++));
            taken.bytes += limits.weight().of(requireNonNullElse(event.body(), new byte[0]));
            count++;
        }
        FileProgress to = from.at(from.offset() + count, checksum.getValue(), !events.hasNext());
        if (to.finished()) {
            events.damage().ifPresent(cause -> appendDamage(appender, to, cause, taken));
            close();
        }
        return to;
    }

    private static void appendDamage(DuckDBAppender appender, FileProgress file, String cause, Taken taken) {
        Session.append(appender, row -> {
            for (int i = 0; i < RawTables.EVENTS.columns().size(); i++) {
                row.appendNull();
            }
            row.append(file.name())
                    .append("The file cannot be read as Event Hubs Capture from event %s on: %s"
                            .formatted(file.offset() + 1, cause))
                    .append(taken.rows++);
        });
    }

    private CaptureFile resume(Location file, FileProgress from) {
        CaptureFile events = new CaptureFile(file.open().orElseThrow(() -> FileRows.removed(file)), file);
        open = events;
        checksum.reset();
        long skipped = 0;
        for (; skipped < from.offset() && events.hasNext(); skipped++) {
            pass(events.next());
        }
        if (skipped != from.offset() || checksum.getValue() != from.checksum()) {
            throw FileRows.replaced(file);
        }
        return events;
    }

    private HubEvent pass(HubEvent event) {
        checksum.update(Long.toString(event.sequenceNumber()).getBytes(UTF_8));
        checksum.update(requireNonNullElse(event.body(), new byte[0]));
        return event;
    }

    @Override
    public void close() {
        if (open != null) {
            open.close();
            open = null;
        }
    }
}
