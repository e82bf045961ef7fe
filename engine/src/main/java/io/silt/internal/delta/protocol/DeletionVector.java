package io.silt.internal.delta.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.SiltException;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.Location;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.zip.CRC32;
import org.roaringbitmap.RoaringBitmap;

/** Names the rows of a data file that no longer count. The components are those of Delta's descriptor. */
public record DeletionVector(String storageType, String pathOrInlineDv, int offset, int sizeInBytes, long cardinality) {
    private static final int PORTABLE_MAGIC = 1681511377;
    private static final String Z85_DIGITS =
            "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    private static final int Z85_GROUP_LENGTH = 5;
    private static final int Z85_UUID_LENGTH = 20;

    static DeletionVector parse(JsonNode json) {
        return new DeletionVector(
                json.path("storageType").asText(),
                json.path("pathOrInlineDv").asText(),
                json.path("offset").asInt(0),
                json.path("sizeInBytes").asInt(),
                json.path("cardinality").asLong());
    }

    /** The numbers of the rows. */
    public LongStream rows(Location table, Session session) {
        try {
            long[] rows = decode(ByteBuffer.wrap(bitmaps(table, session)).order(ByteOrder.LITTLE_ENDIAN));
            if (rows.length != cardinality) {
                throw new IOException("it names %s rows, where the log says %s".formatted(rows.length, cardinality));
            }
            return LongStream.of(rows);
        } catch (IOException e) {
            throw new SiltException(
                    "Cannot read a deletion vector of %s: %s. Deleted rows could come back, so have the table's writer restore it or write it again."
                            .formatted(table, e instanceof EOFException ? "it is cut short" : e.getMessage()),
                    e);
        }
    }

    private static long[] decode(ByteBuffer bytes) throws IOException {
        List<LongStream> rows = new ArrayList<>();
        try {
            if (bytes.getInt() != PORTABLE_MAGIC) {
                throw new IOException("it is not in the portable format");
            }
            for (long left = bytes.getLong(); left > 0; left--) {
                long high = (long) bytes.getInt() << Integer.SIZE;
                RoaringBitmap low = new RoaringBitmap();
                low.deserialize(bytes);
                bytes.position(bytes.position() + low.serializedSizeInBytes());
                rows.add(low.stream().mapToLong(row -> high | Integer.toUnsignedLong(row)));
            }
        } catch (RuntimeException e) {
            throw new IOException("its bitmap is damaged or cut short", e);
        }
        if (bytes.hasRemaining()) {
            throw new IOException("its size is wrong");
        }
        return rows.stream().flatMapToLong(part -> part).toArray();
    }

    /** In Z85, each group of five characters is a 32-bit number in base 85. */
    private static byte[] fromZ85(String text) throws IOException {
        if (text.length() % Z85_GROUP_LENGTH != 0 || text.chars().anyMatch(digit -> Z85_DIGITS.indexOf(digit) < 0)) {
            throw new IOException("its text is not valid Z85");
        }
        ByteBuffer bytes = ByteBuffer.allocate(text.length() / Z85_GROUP_LENGTH * Integer.BYTES);
        for (int start = 0; start < text.length(); start += Z85_GROUP_LENGTH) {
            long group = 0;
            for (int at = start; at < start + Z85_GROUP_LENGTH; at++) {
                group = group * Z85_DIGITS.length() + Z85_DIGITS.indexOf(text.charAt(at));
            }
            if (group >>> Integer.SIZE != 0) {
                throw new IOException("its text is not valid Z85");
            }
            bytes.putInt((int) group);
        }
        return bytes.array();
    }

    private byte[] bitmaps(Location table, Session session) throws IOException {
        if (storageType.equals("i")) {
            byte[] padded = fromZ85(pathOrInlineDv);
            if (sizeInBytes < 0 || sizeInBytes > padded.length) {
                throw new IOException("its size is wrong");
            }
            return Arrays.copyOf(padded, sizeInBytes);
        }
        try (DataInputStream file = new DataInputStream(Files.newInputStream(DataFile.fetch(session, locate(table))))) {
            file.skipNBytes(offset);
            byte[] bitmaps = file.readNBytes(file.readInt() == sizeInBytes ? sizeInBytes : 0);
            CRC32 checksum = new CRC32();
            checksum.update(bitmaps);
            if (bitmaps.length != sizeInBytes || file.readInt() != (int) checksum.getValue()) {
                throw new IOException("its size or checksum is wrong");
            }
            return bitmaps;
        }
    }

    private Location locate(Location table) throws IOException {
        if (!storageType.equals("u")) {
            return DataFile.locate(table, pathOrInlineDv);
        }
        int id = pathOrInlineDv.length() - Z85_UUID_LENGTH;
        if (id < 0) {
            throw new IOException("its name is not valid Z85");
        }
        ByteBuffer uuid = ByteBuffer.wrap(fromZ85(pathOrInlineDv.substring(id)));
        String name = "deletion_vector_" + new UUID(uuid.getLong(), uuid.getLong()) + ".bin";
        return DataFile.locate(table, id == 0 ? name : pathOrInlineDv.substring(0, id) + "/" + name);
    }
}
