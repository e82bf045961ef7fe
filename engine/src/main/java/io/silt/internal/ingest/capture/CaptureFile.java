package io.silt.internal.ingest.capture;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.silt.SiltException;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StorageException;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** The events in a file of Event Hubs Capture. Where it is damaged, they just end; a failure of storage is thrown. */
public final class CaptureFile implements AutoCloseable {
    private static final DateTimeFormatter CAPTURE_TIME = DateTimeFormatter.ofPattern("M/d/yyyy h:mm:ss a", Locale.US);
    private static final int MAX_HEADER_BYTES = 1 << 20;

    private final Tail stored;
    private final byte[] sync = new byte[DataFileConstants.SYNC_SIZE];
    private @Nullable DataFileStream<GenericRecord> records;
    private @Nullable HubEvent ahead;
    private @Nullable String damage;
    private boolean ended;

    /** Takes over a stream of the file's content. */
    public CaptureFile(InputStream content, Location file) {
        this.stored = new Tail(content, file);
    }

    public boolean hasNext() {
        if (ahead == null && !ended) {
            try {
                ahead = read();
            } catch (SiltException e) {
                throw e;
            } catch (IOException | RuntimeException e) { // Avro meets corrupt bytes with all kinds of exceptions.
                damage = ExceptionUtils.getRootCause(e) instanceof EOFException
                        ? "it is cut off"
                        : requireNonNullElse(e.getMessage(), e.toString());
            }
            ended = ahead == null;
        }
        return ahead != null;
    }

    /** The event that {@link #hasNext} has found. */
    public HubEvent next() {
        HubEvent event = requireNonNull(ahead);
        ahead = null;
        return event;
    }

    /** Why the events ended early, if they did. */
    public Optional<String> damage() {
        return Optional.ofNullable(damage);
    }

    private @Nullable HubEvent read() throws IOException {
        if (records == null) {
            InputStream in = new BufferedInputStream(stored);
            in.mark(MAX_HEADER_BYTES);
            if (in.read() < 0) {
                return null;
            }
            in.reset();
            readSync(in);
            in.reset();
            records = new DataFileStream<>(in, new GenericDatumReader<>());
        }
        // Avro takes both an empty block and one that is cut off for the end.
        for (int empty = 0; empty < 2 || !stored.exhausted; empty++) {
            if (records.hasNext()) {
                return event(records.next());
            }
        }
        if (!Arrays.equals(stored.last, sync)) {
            throw new EOFException();
        }
        return null;
    }

    private void readSync(InputStream in) throws IOException {
        if (!Arrays.equals(in.readNBytes(DataFileConstants.MAGIC.length), DataFileConstants.MAGIC)) {
            throw new IOException("it is not an Avro file");
        }
        BinaryDecoder header = DecoderFactory.get().directBinaryDecoder(in, null);
        for (long entries = header.readMapStart(); entries > 0; entries = header.mapNext()) {
            for (long i = 0; i < entries; i++) {
                header.skipString();
                header.skipBytes();
            }
        }
        header.readFixed(sync);
    }

    private static HubEvent event(GenericRecord record) throws IOException {
        if (!Stream.of("SequenceNumber", "Offset", "EnqueuedTimeUtc", "SystemProperties", "Properties", "Body")
                .allMatch(record::hasField)) {
            throw new IOException("its records do not have the fields of Capture");
        }
        Map<String, @Nullable String> system = texts(record.get("SystemProperties"));
        String millis = system.get("x-opt-enqueued-time");
        return new HubEvent(
                ((Number) record.get("SequenceNumber")).longValue(),
                text(record.get("Offset")),
                millis != null && millis.matches("\\d{12,13}")
                        ? Instant.ofEpochMilli(Long.parseLong(millis))
                        : time(String.valueOf(record.get("EnqueuedTimeUtc"))),
                record.get("Body") == null ? null : bytes((ByteBuffer) record.get("Body")),
                system.get("x-opt-partition-key"),
                texts(record.get("Properties")),
                system);
    }

    private static Instant time(String text) {
        return text.contains("/")
                ? LocalDateTime.parse(text.replace('\u202F', ' '), CAPTURE_TIME).toInstant(ZoneOffset.UTC)
                : Instant.parse(text);
    }

    private static Map<String, @Nullable String> texts(@Nullable Object properties) {
        Map<String, @Nullable String> texts = new LinkedHashMap<>();
        if (properties instanceof Map<?, ?> map) {
            map.forEach((key, value) -> texts.put(String.valueOf(key), text(value)));
        }
        return texts;
    }

    private static @Nullable String text(@Nullable Object value) {
        if (value instanceof ByteBuffer binary) {
            return Base64.getEncoder().encodeToString(bytes(binary));
        }
        return value == null ? null : value.toString();
    }

    private static byte[] bytes(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(records, stored.in);
    }

    /** Remembers the last bytes, which in a whole file are its sync marker. */
    private static final class Tail extends InputStream {
        final InputStream in;
        final Location file;
        final byte[] last = new byte[DataFileConstants.SYNC_SIZE];
        boolean exhausted;

        Tail(InputStream in, Location file) {
            this.in = in;
            this.file = file;
        }

        @Override
        public int read() {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] buffer, int offset, int length) {
            try {
                int count = in.read(buffer, offset, length);
                exhausted |= count < 0;
                int fresh = Math.max(0, Math.min(count, last.length));
                System.arraycopy(last, fresh, last, 0, last.length - fresh);
                System.arraycopy(buffer, offset + Math.max(0, count) - fresh, last, last.length - fresh, fresh);
                return count;
            } catch (IOException e) {
                throw new StorageException("Cannot read " + file + ": " + e, e);
            }
        }
    }
}
