package io.silt.internal.format.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.silt.internal.format.TextWindow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.ArrayUtils;

/**
 * The record that names the columns, and the separator that it shows.
 *
 * @param offset where it begins in the text
 * @param agreeing how many of the first records after it have as many cells
 */
record CsvHeader(char separator, int offset, byte[] bytes, List<String> names, int agreeing) {
    private static final String SEPARATORS = ",;\t|";
    private static final Pattern DECLARED = Pattern.compile("(?i)\"?sep=([\\p{Punct}\\t &&[^\"]])\"?[,;\\t]*[\\r\\n]");
    private static final int SAMPLE_RECORDS = 100;

    /** The record that has most of the wanted names; with none wanted, the first that is as wide as the table. */
    static Optional<CsvHeader> find(byte[] text, List<String> wanted) throws IOException {
        Matcher declared = DECLARED.matcher(new String(text, 0, Math.min(text.length, 256), ISO_8859_1));
        boolean isDeclared = declared.lookingAt();
        String separators = isDeclared ? declared.group(1) : worthTrying(text);
        List<CsvHeader> candidates = new ArrayList<>();
        for (int i = 0; i < separators.length(); i++) {
            List<CsvHeader> records = firstRecords(text, isDeclared ? declared.end() : 0, separators.charAt(i));
            candidates.addAll(
                    wanted.isEmpty() ? firstOfFullWidth(records).stream().toList() : records);
        }
        List<String> folded = CsvCells.folded(wanted);
        Comparator<CsvHeader> better = comparingLong((CsvHeader header) -> header.matches(folded))
                .thenComparing(header -> header.names.size() > 1)
                .thenComparing(CsvHeader::isAllWords)
                .thenComparingInt(CsvHeader::agreeing)
                .thenComparingInt(header -> header.names.size());
        return candidates.stream()
                .filter(header -> wanted.isEmpty() || header.matches(folded) > 0)
                .reduce((best, next) -> better.compare(next, best) > 0 ? next : best);
    }

    /** The separators that a text has, and the first that it lacks: all of those would read it as one column. */
    private static String worthTrying(byte[] text) {
        StringBuilder separators = new StringBuilder();
        boolean oneIsAbsent = false;
        for (byte separator : SEPARATORS.getBytes(ISO_8859_1)) {
            boolean present = ArrayUtils.contains(text, separator);
            if (present || !oneIsAbsent) {
                separators.append((char) separator);
            }
            oneIsAbsent |= !present;
        }
        return separators.toString();
    }

    private long matches(List<String> wanted) {
        return CsvCells.folded(names).stream()
                .distinct()
                .filter(wanted::contains)
                .count();
    }

    /** A record that is cut at a decimal comma has a number for a name. */
    private boolean isAllWords() {
        return agreeing > 0 && names.stream().noneMatch(name -> name.matches("\\d+([;\\t|].*)?|.*[;\\t|]-?\\d+"));
    }

    private static List<CsvHeader> firstRecords(byte[] text, int from, char separator) throws IOException {
        TextWindow window = TextWindow.of(text);
        window.consume(from);
        CsvScanner scanner = new CsvScanner(window, separator);
        CsvCells cells = new CsvCells(separator, true);
        List<CsvHeader> records = new ArrayList<>();
        while (records.size() < SAMPLE_RECORDS && window.at(0) >= 0) {
            byte[] record = window.peek(scanner.recordLength(CsvScanner.ANY_WIDTH));
            List<String> names = cells.glance(record);
            if (CsvCells.usedWidth(names) > 0) {
                records.add(new CsvHeader(separator, (int) window.offset(), record, names, 0));
            }
            window.consume(scanner.afterLineBreak(record.length));
        }
        return records.stream().map(record -> record.among(records)).toList();
    }

    private CsvHeader among(List<CsvHeader> records) {
        long same = records.stream()
                .filter(other -> other.offset > offset && other.names.size() == names.size())
                .count();
        return new CsvHeader(separator, offset, bytes, names, (int) same);
    }

    // A spreadsheet pads its title with separators, so only the cells that are filled tell it from the header.
    private static Optional<CsvHeader> firstOfFullWidth(List<CsvHeader> records) {
        int width = records.stream().collect(groupingBy(record -> record.names.size(), counting())).entrySet().stream()
                .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
                .map(Map.Entry::getKey)
                .orElse(0);
        int used = records.stream()
                .filter(record -> record.names.size() == width)
                .map(record -> CsvCells.usedWidth(record.names))
                .max(Integer::compare)
                .orElse(0);
        return records.stream()
                .filter(record -> CsvCells.usedWidth(record.names) >= used && CsvCells.usedWidth(record.names) <= width)
                .findFirst();
    }
}
