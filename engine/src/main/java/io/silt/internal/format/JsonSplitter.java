package io.silt.internal.format;

import static io.silt.internal.format.TextWindow.isLineBreak;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts UTF-8 text into pieces that can be parsed on their own: a line, a JSON value that spans lines, or an element of a
 * large array. It loses only white space and that array's punctuation, and a broken line never takes its neighbours with it.
 */
public final class JsonSplitter implements Splitter {
    /** The size of the largest piece. Longer text comes in several, each of exactly this size but the last. */
    public static final int MAX_BYTES = 16 << 20;
    /** Accepts what DuckDB's JSON reader accepts. */
    public static final JsonFactory LENIENT = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_TRAILING_COMMA, JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .build();
    // Only the parser that keeps a table of names reports offsets in bytes.
    private static final JsonFactory BYTE_OFFSETS = LENIENT.rebuild()
            .enable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .build();

    private static final int LARGE_ARRAY_BYTES = 1 << 20;
    private static final int UNCLOSED = -1;
    private static final int BROKEN_STRING = -2;

    private final TextWindow text;
    private long pieceLine;
    private boolean inArray;

    public JsonSplitter(InputStream in, int bufferSize) {
        this(new TextWindow(in, bufferSize));
    }

    public JsonSplitter(TextWindow text) {
        this.text = text;
    }

    @Override
    public byte @Nullable [] next() throws IOException {
        if (!hasNext()) {
            return null;
        }
        pieceLine = text.line();
        int line = inArray ? 0 : lineEnd(0);
        if (!inArray && isWholeLine(line)) {
            byte[] piece = text.peek(line);
            text.consumeWithinLine(line);
            return piece;
        }
        byte[] piece = text.peek(pieceLength());
        text.consume(piece.length);
        return piece;
    }

    @Override
    public boolean hasNext() throws IOException {
        skipFiller(Long.MAX_VALUE);
        return at(0) >= 0;
    }

    @Override
    public long line() {
        return pieceLine;
    }

    /** How many bytes have been consumed. */
    public long offset() {
        return text.offset();
    }

    // Piece by piece, since only that tells whether the offset lies inside an array.
    @Override
    public void skipTo(long target) throws IOException {
        skipFiller(target);
        while (offset() < target && at(0) >= 0) {
            text.consume((int) Math.min(pieceLength(), target - offset()));
            skipFiller(target);
        }
    }

    private void skipFiller(long stop) throws IOException {
        while (offset() < stop) {
            int first = at(0);
            if (isSpace(first) || (inArray && first == ',')) {
                text.consume(1);
            } else if (first == 0xEF && at(1) == 0xBB && at(2) == 0xBF) {
                // Files that were joined keep their byte order marks.
                text.consume(3);
            } else if (inArray ? first == ']' : (first == '[' && isLargeArray())) {
                inArray = !inArray;
                text.consume(1);
            } else {
                return;
            }
        }
    }

    private boolean isLargeArray() throws IOException {
        int first = 1;
        while (first < LARGE_ARRAY_BYTES && isSpace(at(first))) {
            first++;
        }
        return at(first) == '{' && balancedLength(LARGE_ARRAY_BYTES) == UNCLOSED && at(LARGE_ARRAY_BYTES) >= 0;
    }

    private int pieceLength() throws IOException {
        if (inArray) {
            return elementLength();
        }
        int line = lineEnd(0);
        return isWholeLine(line) ? line : Math.max(line, spanningLength(line));
    }

    private int elementLength() throws IOException {
        int balanced = balancedLength(MAX_BYTES);
        if (balanced > 0 && (text.lineEnd(0, balanced) == balanced || validLength() == balanced)) {
            return balanced;
        }
        int line = lineEnd(0);
        if (!opensDocument(line)) {
            inArray = line < MAX_BYTES;
            return line;
        }
        // Where the end of a broken element is in doubt, the objects nested in it must not pass for elements.
        inArray = balanced > 0 && at(balanced - 1) == '}';
        return inArray ? balanced : brokenDocumentLength(line);
    }

    /** The length of the value ahead by its brackets and quotes alone, or why it has none. */
    private int balancedLength(int limit) throws IOException {
        int depth = 0;
        int index = 0;
        while (index < limit && at(index) >= 0) {
            int character = at(index);
            if (depth == 0 && index > 0 && (character == ',' || character == ']' || isLineBreak(character))) {
                return index;
            }
            index = character == '"' ? afterString(index, limit) : index + 1;
            if (index == BROKEN_STRING) {
                return BROKEN_STRING;
            }
            if (character == '{' || character == '[') {
                depth++;
            } else if ((character == '}' || character == ']') && --depth <= 0) {
                return index;
            }
        }
        return UNCLOSED;
    }

    private int afterString(int quote, int limit) throws IOException {
        int index = quote + 1;
        while (index < limit && at(index) != '"') {
            if (at(index) < 0 || isLineBreak(at(index))) {
                return BROKEN_STRING;
            }
            index += at(index) == '\\' ? 2 : 1;
        }
        return index + 1;
    }

    private boolean isWholeLine(int length) throws IOException {
        int first = at(0);
        if (first != '{' && first != '[') {
            return true;
        }
        int next = length;
        while (next < length + 256 && isSpace(at(next))) {
            next++;
        }
        return first == '{' && lastOnLine(length) == '}' && at(next) != ',' && at(next) != ']' && at(next) != '}';
    }

    private int lastOnLine(int length) throws IOException {
        int last = length - 1;
        while (last > 0 && isSpace(at(last))) {
            last--;
        }
        return at(last);
    }

    private int spanningLength(int firstLine) throws IOException {
        int valid = validLength();
        if (valid > 0) {
            return valid;
        }
        return opensDocument(firstLine) ? brokenDocumentLength(firstLine) : firstLine;
    }

    private boolean opensDocument(int firstLine) throws IOException {
        int last = lastOnLine(firstLine);
        return last == '{' || last == '[';
    }

    /** The length of the value ahead; -1 if it is not JSON. */
    private int validLength() throws IOException {
        try (JsonParser parser = BYTE_OFFSETS.createParser(text.lookahead(MAX_BYTES))) {
            parser.nextToken();
            parser.skipChildren();
            return (int) parser.currentLocation().getByteOffset();
        } catch (JsonProcessingException e) {
            return -1;
        }
    }

    // The indented lines of a broken document stay with it, or a nested object would pass for a row.
    private int brokenDocumentLength(int firstLine) throws IOException {
        int length = firstLine;
        while (length < MAX_BYTES) {
            int next = length;
            while (next < MAX_BYTES && isLineBreak(at(next))) {
                next++;
            }
            int first = at(next);
            if (first == '}' || first == ']') {
                return lineEnd(next);
            }
            if (first != ' ' && first != '\t') {
                break;
            }
            length = lineEnd(next);
        }
        return length;
    }

    private int lineEnd(int from) throws IOException {
        return text.lineEnd(from, MAX_BYTES);
    }

    private int at(int index) throws IOException {
        return text.at(index);
    }

    private static boolean isSpace(int character) {
        return character == ' ' || character == '\t' || isLineBreak(character);
    }
}
