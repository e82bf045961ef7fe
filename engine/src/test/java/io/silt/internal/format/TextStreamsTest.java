package io.silt.internal.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A file's stored offset and checksum are of these bytes, so they must never change. */
class TextStreamsTest {
    private static final String TEXT = "{\"city\":\"Forlì\"}\r\n\uFEFF{}\n";

    private static byte[] read(byte[] stored) throws IOException {
        try (InputStream text = TextStreams.asUtf8(new ByteArrayInputStream(stored))) {
            return text.readAllBytes();
        }
    }

    private static byte[] gzip(byte[] content) throws IOException {
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(zipped)) {
            out.write(content);
        }
        return zipped.toByteArray();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
    void onlyTheFirstByteOrderMarkIsDropped(Charset charset) throws IOException {
        byte[] stored = ("\uFEFF" + TEXT).getBytes(charset);
        assertThat(read(stored)).isEqualTo(TEXT.getBytes(UTF_8));
        assertThat(read(gzip(stored))).isEqualTo(TEXT.getBytes(UTF_8));
        assertThat(read("\uFEFF".getBytes(charset))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void textThatStartsWithAsciiNeedsNoByteOrderMark(Charset charset) throws IOException {
        assertThat(read(TEXT.getBytes(charset))).isEqualTo(TEXT.getBytes(UTF_8));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a", "a\0b", "\0\0\0\0{}", "ï»", "città"})
    void otherBytesPassUnchanged(String latin1) throws IOException {
        assertThat(read(latin1.getBytes(ISO_8859_1))).isEqualTo(latin1.getBytes(ISO_8859_1));
    }

    @Test
    void everyGzipMemberIsReadAndPaddingIsIgnored() throws IOException {
        byte[] member = gzip(TEXT.getBytes(UTF_8));
        assertThat(read(Arrays.copyOf(ArrayUtils.addAll(member, member), 512)))
                .isEqualTo((TEXT + TEXT).getBytes(UTF_8));
    }

    @Test
    void aGzipFileThatIsCutShortGivesItsTextBeforeItFails() throws IOException {
        byte[] whole = gzip(TEXT.getBytes(UTF_8));
        ByteArrayOutputStream given = new ByteArrayOutputStream();
        try (InputStream text = TextStreams.asUtf8(new ByteArrayInputStream(whole, 0, whole.length - 9))) {
            assertThatThrownBy(() -> text.transferTo(given))
                    .isInstanceOf(EOFException.class)
                    .hasMessageContaining("Unexpected end");
        }
        assertThat(given.toString(UTF_8)).isEqualTo(TEXT);
    }
}
