package io.silt.internal.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/** Opens text however it was saved. */
public final class TextStreams {
    private static final int BUFFER = 1 << 16;
    private static final byte[] GZIP_MAGIC = {0x1f, (byte) 0x8b};
    private static final ByteOrderMark[] BYTE_ORDER_MARKS = {
        ByteOrderMark.UTF_32LE,
        ByteOrderMark.UTF_32BE,
        ByteOrderMark.UTF_8,
        ByteOrderMark.UTF_16LE,
        ByteOrderMark.UTF_16BE
    };
    private static final String ASCII = "[\\t\\n\\r -\\x7f]";
    private static final Pattern ASCII_IN_UTF_16LE = Pattern.compile("(" + ASCII + "\\x00){2}");
    private static final Pattern ASCII_IN_UTF_16BE = Pattern.compile("(\\x00" + ASCII + "){2}");

    private TextStreams() {}

    /**
     * Undoes gzip, drops a byte order mark, and converts UTF-16 and UTF-32. Any other bytes pass unchanged, so the
     * result is UTF-8 only if the text was some kind of Unicode.
     */
    public static InputStream asUtf8(InputStream raw) throws IOException {
        InputStream in = raw.markSupported() ? raw : new BufferedInputStream(raw, BUFFER);
        if (Arrays.equals(peek(in, GZIP_MAGIC.length), GZIP_MAGIC)) {
            in = new BufferedInputStream(new Gunzip(in));
        }
        byte[] start = peek(in, 4);
        BOMInputStream text = BOMInputStream.builder()
                .setInputStream(in)
                .setByteOrderMarks(BYTE_ORDER_MARKS)
                .get();
        Charset charset = text.hasBOM() ? Charset.forName(text.getBOMCharsetName()) : withoutByteOrderMark(start);
        return charset.equals(UTF_8)
                ? text
                : ReaderInputStream.builder()
                        .setReader(new InputStreamReader(text, charset.newDecoder()))
                        .setCharset(UTF_8)
                        .get();
    }

    /** .NET's {@code Encoding.Unicode.GetBytes} writes UTF-16 without a byte order mark. */
    private static Charset withoutByteOrderMark(byte[] start) {
        String bytes = new String(start, ISO_8859_1);
        if (ASCII_IN_UTF_16LE.matcher(bytes).matches()) {
            return UTF_16LE;
        }
        return ASCII_IN_UTF_16BE.matcher(bytes).matches() ? UTF_16BE : UTF_8;
    }

    private static byte[] peek(InputStream in, int length) throws IOException {
        in.mark(length);
        byte[] start = in.readNBytes(length);
        in.reset();
        return start;
    }

    /**
     * Gives all the text before a damaged part, and ignores padding after the last member. Commons Compress does
     * neither, so a file that is still being written would seem to shrink below its stored offset.
     */
    private static final class Gunzip extends GZIPInputStream {
        Gunzip(InputStream compressed) throws IOException {
            super(
                    new FilterInputStream(compressed) {
                        // Java 17 looks for a further gzip member only if this is positive, and a download may say 0.
                        @Override
                        public int available() {
                            return 1;
                        }
                    },
                    4096);
        }

        // Else a buffered reader reads ahead, and drops what it has when it meets a damaged part.
        @Override
        public int available() {
            return 0;
        }
    }
}
