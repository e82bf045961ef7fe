package io.silt.testing;

import io.silt.internal.ingest.hub.HubEvent;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;

/** Writes files as Event Hubs Capture does. */
public final class CaptureFiles {
    private static final Schema SCHEMA = new Schema.Parser().parse("""
            {"type": "record", "name": "EventData", "namespace": "Microsoft.ServiceBus.Messaging", "fields": [
              {"name": "SequenceNumber", "type": "long"},
              {"name": "Offset", "type": "string"},
              {"name": "EnqueuedTimeUtc", "type": "string"},
              {"name": "SystemProperties", "type": {"type": "map", "values": ["long", "double", "string", "bytes"]}},
              {"name": "Properties", "type": {"type": "map", "values": ["long", "double", "string", "bytes", "null"]}},
              {"name": "Body", "type": ["null", "bytes"]}]}""");
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("M/d/yyyy h:mm:ss a", Locale.US).withZone(ZoneOffset.UTC);

    private CaptureFiles() {}

    /** A file with a block for each event. */
    public static byte[] of(List<HubEvent> events) {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (DataFileWriter<GenericRecord> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
            writer.create(SCHEMA, file);
            for (HubEvent event : events) {
                writer.append(new GenericRecordBuilder(SCHEMA)
                        .set("SequenceNumber", event.sequenceNumber())
                        .set("Offset", event.offset())
                        .set("EnqueuedTimeUtc", TIME.format(event.enqueuedTime()))
                        .set("SystemProperties", event.systemProperties())
                        .set("Properties", event.properties())
                        .set("Body", ByteBuffer.wrap(event.body()))
                        .build());
                writer.sync();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return file.toByteArray();
    }
}
