package io.silt.internal.format.csv;

import static io.silt.internal.format.TextWindow.isLineBreak;

import io.silt.internal.format.TextWindow;
import java.io.IOException;

/**
 * Finds where records end, in undecoded text. A CSV parser gives up at a stray quote, or lets it swallow the lines that
 * follow; here it costs its own line.
 */
final class CsvScanner {
    /** The size at which a record is cut off. */
    static final int MAX_BYTES = 8 << 20;
    /** Stands for the number of columns while it is unknown. */
    static final int ANY_WIDTH = 0;

    private final TextWindow text;
    private final char separator;

    CsvScanner(TextWindow text, char separator) {
        this.text = text;
        this.separator = separator;
    }

    /** The length of the record ahead, without its line break. */
    int recordLength(int width) throws IOException {
        int firstLine = text.lineEnd(0, MAX_BYTES);
        int cells = 1;
        int end = cellEnd(0);
        while (end >= 0 && text.at(end) == separator) {
            cells++;
            end = cellEnd(end + 1);
        }
        boolean strayQuote =
                end < 0 || (end > firstLine && cells != width && isPlainRecord(afterLineBreak(firstLine), width));
        return strayQuote ? firstLine : end;
    }

    /** The index after the line break at an index, if there is one. */
    int afterLineBreak(int index) throws IOException {
        if (text.at(index) == '\r' && text.at(index + 1) == '\n') {
            return index + 2;
        }
        return isLineBreak(text.at(index)) ? index + 1 : index;
    }

    /** Negative if the cell's quotes are broken, or it is too long. */
    private int cellEnd(int start) throws IOException {
        int index = afterSpaces(start);
        if (text.at(index) == '"') {
            int closed = afterQuoted(index + 1);
            return closed >= 0 && endsCell(afterSpaces(closed)) ? afterSpaces(closed) : -1;
        }
        while (index < MAX_BYTES && !endsCell(index)) {
            index++;
        }
        return index < MAX_BYTES ? index : -1;
    }

    private int afterQuoted(int start) throws IOException {
        int index = start;
        while (index < MAX_BYTES && text.at(index) >= 0) {
            if (text.at(index++) == '"' && text.at(index++) != '"') {
                return index - 1;
            }
        }
        return -1;
    }

    private int afterSpaces(int start) throws IOException {
        int index = start;
        while (index < MAX_BYTES && text.at(index) == ' ' && separator != ' ') {
            index++;
        }
        return index;
    }

    private boolean endsCell(int index) throws IOException {
        int character = text.at(index);
        return character < 0 || character == separator || isLineBreak(character);
    }

    private boolean isPlainRecord(int start, int width) throws IOException {
        int cells = 1;
        int end = text.lineEnd(start, MAX_BYTES);
        for (int index = start; index < end; index++) {
            if (text.at(index) == '"') {
                return false;
            }
            cells += text.at(index) == separator ? 1 : 0;
        }
        return cells == width;
    }
}
