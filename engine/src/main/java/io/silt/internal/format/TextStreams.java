package io.silt.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

/** Opens text however it was saved. */
public final class TextStreams {
    private static final int BUFFER = 1 << 16;

    private TextStreams() {}

    /**
     * Undoes gzip, drops a byte order mark, and converts UTF-16 and UTF-32. Any other bytes pass unchanged, so the
     * result is UTF-8 only if the text was some kind of Unicode.
     */
    public static InputStream asUtf8(InputStream raw) throws IOException {
        InputStream in = raw.markSupported() ? raw : new BufferedInputStream(raw, BUFFER);
        if (peek(in).startsWith("1f8b")) {
            in = new BufferedInputStream(new Gunzip(in));
        }
        String start = peek(in);
        if (start.startsWith("efbbbf")) {
            in.skipNBytes(3);
            return in;
        }
        Charset wide = wideEncoding(start);
        return wide == null
                ? in
                : ReaderInputStream.builder()
                        .setReader(new InputStreamReader(in, wide.newDecoder()))
                        .setCharset(UTF_8)
                        .get();
    }

    private static @Nullable Charset wideEncoding(String start) {
        if (start.equals("fffe0000") || start.equals("0000feff")) {
            return Charset.forName("UTF-32");
        }
        if (start.startsWith("fffe") || start.startsWith("feff")) {
            return StandardCharsets.UTF_16;
        }
        // Without a mark, ASCII at the start still gives UTF-16 away.
        if (start.matches("([2-7].|0[9ad])00([2-7].|0[9ad])00")) {
            return StandardCharsets.UTF_16LE;
        }
        return start.matches("00([2-7].|0[9ad])00([2-7].|0[9ad])") ? StandardCharsets.UTF_16BE : null;
    }

    private static String peek(InputStream in) throws IOException {
        in.mark(4);
        byte[] start = in.readNBytes(4);
        in.reset();
        return HexFormat.of().formatHex(start);
    }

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
