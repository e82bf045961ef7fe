package io.silt.internal.delta.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.kernel.internal.deletionvectors.Base85Codec;
import io.silt.SiltException;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

class DeletionVectorTest {
    @TempDir
    Path folder;

    private static byte[] bitmap(int... rows) {
        RoaringBitmap bitmap = RoaringBitmap.bitmapOf(rows);
        ByteBuffer bytes =
                ByteBuffer.allocate(16 + bitmap.serializedSizeInBytes()).order(ByteOrder.LITTLE_ENDIAN);
        bitmap.serialize(bytes.putInt(1681511377).putLong(1).putInt(0));
        return bytes.array();
    }

    private Location table() {
        return new Location(new LocalStorage(folder), "table");
    }

    private long[] rows(DeletionVector vector) {
        try (Database database = new Database(null);
                Session session = database.newSession()) {
            return vector.rows(table(), session).toArray();
        }
    }

    private void assertRefused(DeletionVector vector, String cause) {
        assertThatThrownBy(() -> rows(vector))
                .isInstanceOf(SiltException.class)
                .hasMessageContainingAll("deletion vector of " + table(), cause);
    }

    @Test
    void anInlineVectorIsReadOnlyIfItsTextItsSizeAndItsCountAgree() {
        byte[] bitmap = bitmap(7);
        String text = Base85Codec.encodeBytes(bitmap);
        String start = text.substring(0, text.length() - 5);
        assertThat(rows(new DeletionVector("i", text, 0, bitmap.length, 1))).containsExactly(7);

        assertRefused(new DeletionVector("i", start + "##000", 0, bitmap.length, 1), "not valid Z85");
        assertRefused(new DeletionVector("i", start + "0~é00", 0, bitmap.length, 1), "not valid Z85");
        assertRefused(new DeletionVector("i", text + "0", 0, bitmap.length, 1), "not valid Z85");
        assertRefused(new DeletionVector("i", start, 0, bitmap.length, 1), "size");
        assertRefused(new DeletionVector("i", start, 0, bitmap.length - 2, 1), "cut short");
        assertRefused(new DeletionVector("i", text, 0, bitmap.length + 2, 1), "size");
        assertRefused(new DeletionVector("i", text, 0, bitmap.length, 2), "names 1 rows, where the log says 2");
    }

    @Test
    void aStoredVectorIsReadOnlyIfItIsWhole() {
        byte[] bitmap = bitmap(1, 70_000);
        CRC32 checksum = new CRC32();
        checksum.update(bitmap);
        byte[] file = ByteBuffer.allocate(bitmap.length + 9)
                .put((byte) 1)
                .putInt(bitmap.length)
                .put(bitmap)
                .putInt((int) checksum.getValue())
                .array();
        DeletionVector vector = new DeletionVector("p", "rows.bin", 1, bitmap.length, 2);
        table().child("rows.bin").write(file);
        assertThat(rows(vector)).containsExactly(1, 70_000);
        assertRefused(new DeletionVector("p", "rows.bin", 1, bitmap.length, 3), "where the log says 3");
        assertRefused(new DeletionVector("u", "short", 1, bitmap.length, 2), "not valid Z85");

        table().child("rows.bin").write(Arrays.copyOf(file, file.length - 2));
        assertRefused(vector, "cut short");
        file[file.length - 5]++;
        table().child("rows.bin").write(file);
        assertRefused(vector, "checksum");
    }
}
