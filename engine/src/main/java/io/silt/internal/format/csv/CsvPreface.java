package io.silt.internal.format.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The line before the header in each later part of a large file, which hands on what the file's beginning showed. Raw
 * tables store it, so its form must stay readable.
 *
 * @param line of the part's first record in the file
 * @param marks by column
 */
record CsvPreface(long line, char separator, CsvEncoding encoding, List<DecimalMark> marks) {
    private static final Pattern FORM = Pattern.compile(
            "#continued line=(\\d{1,18}) separator=([\\p{Punct}\\t &&[^\"]]) encoding=(ASCII|UTF_8|WINDOWS_1252) decimals=([-.,!]*)");
    private static final String SYMBOLS = "-.,!";
    private static final List<DecimalMark> MEANINGS =
            List.of(DecimalMark.UNKNOWN, DecimalMark.POINT, DecimalMark.COMMA, DecimalMark.BOTH);

    static Optional<CsvPreface> parse(byte[] firstLine) {
        Matcher parts = FORM.matcher(new String(firstLine, ISO_8859_1));
        if (!parts.matches()) {
            return Optional.empty();
        }
        String symbols = parts.group(4);
        return Optional.of(new CsvPreface(
                Long.parseLong(parts.group(1)),
                parts.group(2).charAt(0),
                CsvEncoding.valueOf(parts.group(3)),
                IntStream.range(0, symbols.length())
                        .mapToObj(column -> MEANINGS.get(SYMBOLS.indexOf(symbols.charAt(column))))
                        .toList()));
    }

    byte[] bytes() {
        String symbols = marks.stream()
                .map(mark -> String.valueOf(SYMBOLS.charAt(MEANINGS.indexOf(mark))))
                .collect(joining());
        return "#continued line=%s separator=%s encoding=%s decimals=%s"
                .formatted(line, separator, encoding, symbols)
                .getBytes(ISO_8859_1);
    }
}
