package io.silt.internal.operator.parse;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.internal.format.TextStreams;
import io.silt.internal.format.csv.CsvTable;
import io.silt.internal.format.csv.DecimalMark;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.DataType.Primitive;
import io.silt.internal.schema.RawTables;
import io.silt.internal.schema.Schema;
import io.silt.internal.util.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Makes a JSON object of each row of a CSV body: strings under the declared names, with numbers in their plain form. */
final class CsvDecoder implements RecordDecoder {
    // A row takes two bytes at least, so this also keeps their number within the bits that count them.
    private static final int MAX_BYTES = 16 << 20;
    private static final Set<DataType> WHOLE =
            Set.of(Primitive.BYTE, Primitive.SHORT, Primitive.INTEGER, Primitive.LONG);

    private final Schema columns;
    private final DecimalMark declaredMark;

    CsvDecoder(Schema columns, DecimalMark declaredMark) {
        this.columns = columns;
        this.declaredMark = declaredMark;
    }

    @Override
    public List<Part> decode(byte[] body) {
        try (InputStream unpacked = TextStreams.asUtf8(new ByteArrayInputStream(body))) {
            byte[] text = unpacked.readNBytes(MAX_BYTES);
            if (text.length == MAX_BYTES) {
                return List.of(Broken.tooLarge("The text has " + (MAX_BYTES >> 20) + " MB or more.", body));
            }
            // A row that a later step rejected is replayed as the object that it had become.
            if (text.length > 0 && text[0] == '{' && isJson(new String(text, UTF_8))) {
                return new JsonDecoder(null).decode(text);
            }
            CsvTable table = CsvTable.read(text, columns.names()).orElse(null);
            return table == null ? List.of(Broken.malformed(whyNoTable(text), body)) : records(table);
        } catch (IOException e) {
            return List.of(Broken.malformed("The body cannot be unpacked or decoded: " + e.getMessage(), body));
        }
    }

    private String whyNoTable(byte[] text) {
        String content = new String(text, UTF_8);
        if (content.startsWith(RawTables.UNREADABLE)) {
            return content;
        }
        return content.isBlank()
                ? "The body is empty."
                : "There is no CSV header with any of the columns " + String.join(", ", columns.names()) + ".";
    }

    private List<Part> records(CsvTable table) throws IOException {
        List<UnaryOperator<String>> members = members(table);
        List<Part> parts = new ArrayList<>();
        for (CsvTable.Row row : table.rows()) {
            if (row.problem() != null) {
                parts.add(Broken.malformed("Line " + row.line() + " " + row.problem() + ".", row.bytes()));
                continue;
            }
            StringJoiner object = new StringJoiner(",", "{", "}");
            for (int i = 0; i < members.size(); i++) {
                String member = members.get(i).apply(row.cells().get(i));
                if (!member.isEmpty()) {
                    object.add(member);
                }
            }
            parts.add(new Whole(
                    JsonValue.parseAll(object.toString(), new AtomicInteger()).get(0)));
        }
        return parts;
    }

    /** For each column of the table, what turns a cell into JSON members. */
    private List<UnaryOperator<String>> members(CsvTable table) {
        List<String> header = table.header();
        Map<Integer, Column> declared = new HashMap<>();
        match(header, String::equals, declared);
        match(header, (name, wanted) -> name.strip().equalsIgnoreCase(wanted.strip()), declared);
        DecimalMark shared = declared.entrySet().stream()
                .filter(column -> isNumber(column.getValue().type()))
                .map(column -> table.decimalMark(column.getKey()))
                .reduce(DecimalMark.UNKNOWN, DecimalMark::and);
        List<UnaryOperator<String>> members = new ArrayList<>();
        for (int i = 0; i < header.size(); i++) {
            Column column = declared.get(i);
            if (column == null) {
                String key = Json.write(header.get(i)) + ":";
                members.add(cell -> cell.isEmpty() ? "" : key + Json.write(cell));
            } else {
                // Among whole numbers, 1.000 is as likely a thousand as one, whatever the separator.
                DecimalMark usual = WHOLE.contains(column.type()) ? DecimalMark.UNKNOWN : table.usualDecimalMark();
                members.add(member(
                        column, declaredMark.or(table.decimalMark(i)).or(shared).or(usual)));
            }
        }
        return members;
    }

    private void match(List<String> header, BiPredicate<String, String> same, Map<Integer, Column> matched) {
        for (Column column : columns.columns()) {
            if (!matched.containsValue(column)) {
                IntStream.range(0, header.size())
                        .filter(index -> !matched.containsKey(index) && same.test(header.get(index), column.name()))
                        .findFirst()
                        .ifPresent(index -> matched.put(index, column));
            }
        }
    }

    private static UnaryOperator<String> member(Column column, DecimalMark mark) {
        String key = Json.write(column.name()) + ":";
        DataType type = column.type();
        return cell -> {
            if (type == Primitive.STRING ? cell.isEmpty() : cell.isBlank()) {
                return key + "null";
            }
            if (isNumber(type)) {
                // The first of two equal names is typed and the second rescued, which is what a number in doubt needs.
                return mark.normalise(cell)
                        .map(number -> key + Json.write(number))
                        .orElseGet(() -> key + "null," + key + Json.write(cell));
            }
            return key + ((type == Primitive.JSON || !type.isFlat()) && isJson(cell) ? cell : Json.write(cell));
        };
    }

    private static boolean isNumber(DataType type) {
        return WHOLE.contains(type)
                || type == Primitive.FLOAT
                || type == Primitive.DOUBLE
                || type instanceof DataType.Decimal;
    }

    private static boolean isJson(String cell) {
        try {
            // Alone, so that it cannot close the row's object; then enclosed, as deep as it will lie there.
            return JsonValue.parseAll(cell, new AtomicInteger()).size() == 1
                    && JsonValue.parseAll("[" + cell + "]", new AtomicInteger()).size() == 1;
        } catch (IOException e) {
            return false;
        }
    }
}
