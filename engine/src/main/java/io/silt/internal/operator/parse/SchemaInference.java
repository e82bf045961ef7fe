package io.silt.internal.operator.parse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.SiltException;
import io.silt.internal.format.JsonSplitter;
import io.silt.internal.format.TextStreams;
import io.silt.internal.format.TextWindow;
import io.silt.internal.format.csv.CsvTable;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.file.TextRows;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Json;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** What a sample of JSON or CSV shows of its records. */
public final class SchemaInference {
    private static final int MAX_RECORDS = 10_000;

    /**
     * A top-level field.
     *
     * @param values the scalars as they were written, without nulls
     * @param disorder for a timestamp, how far a record lies behind an earlier one at most
     */
    public record Field(Column column, List<String> values, Duration disorder) {}

    private final List<JsonValue> records = new ArrayList<>();
    private final RecordTyper typer = new RecordTyper(new Timestamps(ZoneOffset.UTC, null, null));
    private final boolean csv;
    private @Nullable String envelope;

    /** Reads the start of a file, as the files source and the parse step would. */
    public SchemaInference(Location file) throws IOException {
        try (InputStream stored = file.open().orElseThrow(() -> new SiltException("There is no file " + file + "."));
                InputStream text = TextStreams.asUtf8(stored)) {
            TextWindow window = new TextWindow(text, 1 << 16);
            this.csv = TextRows.isCsv(file.name(), window);
            if (csv) {
                CsvTable.sample(window).ifPresent(this::addRows);
            } else {
                addObjects(new JsonSplitter(window));
            }
        }
        if (fields().isEmpty()) {
            throw new SiltException(file + " has no JSON objects, and no CSV rows under a header.");
        }
    }

    private void addRows(CsvTable table) {
        for (List<String> cells : table.normalisedRecords()) {
            ObjectNode object = Json.object();
            IntStream.range(0, cells.size())
                    .forEach(i -> object.put(
                            table.header().get(i).strip(), cells.get(i).isBlank() ? null : cells.get(i)));
            addAll(Json.write(object).getBytes(UTF_8));
        }
    }

    private void addObjects(JsonSplitter pieces) throws IOException {
        for (byte[] piece = pieces.next(); piece != null && records.size() < MAX_RECORDS; piece = pieces.next()) {
            addAll(piece);
        }
        // An object that is little but a list of objects is an envelope, such as Azure's {"records": [...]}.
        Set<String> names = records.stream()
                .flatMap(record -> record.members().stream())
                .map(Map.Entry::getKey)
                .collect(toSet());
        Optional<String> list = names.stream()
                .filter(name -> names.size() == 1 || name.matches("records|value|data|items|events|results"))
                .filter(name -> values(records, name).size() == records.size()
                        && values(records, name).stream().allMatch(JsonValue::isArray))
                .filter(name -> values(records, name).stream()
                        .flatMap(array -> array.elements().stream())
                        .anyMatch(JsonValue::isObject))
                .filter(name -> name.equals("records") || records.size() == 1 || names.size() == 1)
                .findFirst();
        list.ifPresent(name -> {
            List<JsonValue> inner = values(records, name).stream()
                    .flatMap(array -> array.elements().stream())
                    .filter(JsonValue::isObject)
                    .toList();
            records.clear();
            records.addAll(inner);
            envelope = name;
        });
    }

    private void addAll(byte[] text) {
        for (RecordDecoder.Part part : new JsonDecoder(null).decode(text)) {
            if (part instanceof RecordDecoder.Whole whole) {
                records.add(whole.object());
            }
        }
    }

    public boolean isCsv() {
        return csv;
    }

    /** The field that holds the records, if they come in envelopes. */
    public Optional<String> envelope() {
        return Optional.ofNullable(envelope);
    }

    public int size() {
        return records.size();
    }

    public List<Field> fields() {
        return names(records).stream()
                .map(name -> {
                    List<JsonValue> values = values(records, name);
                    DataType type = typeOf(name, values);
                    return new Field(
                            new Column(name, type),
                            values.stream().map(JsonValue::scalar).toList(),
                            type == DataType.Primitive.TIMESTAMP ? disorder(values) : Duration.ZERO);
                })
                .toList();
    }

    private static List<String> names(List<JsonValue> objects) {
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        return objects.stream()
                .flatMap(object -> object.members().stream())
                .map(Map.Entry::getKey)
                .filter(name -> !name.isEmpty() && seen.add(name))
                .toList();
    }

    private static List<JsonValue> values(List<JsonValue> objects, String name) {
        return objects.stream()
                .filter(object -> object.indexOf(name) >= 0)
                .map(object -> object.members().get(object.indexOf(name)).getValue())
                .filter(value -> !value.isNull())
                .toList();
    }

    /** The narrowest type that takes every value without loss. */
    private DataType typeOf(String name, List<JsonValue> values) {
        if (values.isEmpty()) {
            return DataType.Primitive.STRING;
        }
        if (values.stream().allMatch(JsonValue::isArray)) {
            return new DataType.ArrayOf(typeOf(
                    name,
                    values.stream()
                            .flatMap(array -> array.elements().stream())
                            .filter(value -> !value.isNull())
                            .toList()));
        }
        if (values.stream().anyMatch(value -> value.isObject() || value.isArray())) {
            List<String> names = values.stream().allMatch(JsonValue::isObject) ? names(values) : List.of();
            return names.isEmpty()
                            || names.size() > 50
                            || !names.stream().allMatch(field -> field.matches("\\p{L}[\\p{L}\\p{N}_]*"))
                    ? DataType.Primitive.JSON
                    : new Schema(names.stream()
                            .map(field -> new Column(field, typeOf(field, values(values, field))))
                            .toList());
        }
        return candidates(name, values)
                .filter(type -> values.stream()
                        .allMatch(value -> typer.type(value, type).rest() == null))
                .findFirst()
                .orElse(DataType.Primitive.STRING);
    }

    private Stream<DataType> candidates(String name, List<JsonValue> values) {
        Predicate<String> all = pattern -> values.stream()
                .map(JsonValue::scalar)
                .allMatch(Pattern.compile(pattern).asMatchPredicate());
        if (all.test("(?i)true|false")) {
            return Stream.of(DataType.Primitive.BOOLEAN);
        }
        if (all.test("\\d{4}-\\d\\d-\\d\\d")) {
            return Stream.of(DataType.Primitive.DATE);
        }
        // A number is a time only by its name, and a code with a leading zero is no number.
        boolean epoch = name.matches("(?i:.*(time|date).*|ts|.*_(at|ts))|.*[a-z]At")
                && all.test("1\\d{9}(\\d{3}){0,3}(\\.\\d+)?");
        if (epoch || !all.test("[+-]?[\\d.eE+-]+")) {
            return Stream.of(DataType.Primitive.TIMESTAMP);
        }
        boolean quoted = !csv && values.stream().allMatch(JsonValue::isString);
        if (!all.test("[+-]?(0|[1-9]\\d*)?(\\..*|[eE].*)?") || (quoted && name.matches("(?i).*(id|code|version)"))) {
            return Stream.empty();
        }
        return all.test("[+-]?\\d+") ? Stream.of(DataType.Primitive.LONG) : Stream.of(DataType.Primitive.DOUBLE);
    }

    private Duration disorder(List<JsonValue> times) {
        Instant greatest = Instant.MIN;
        Duration worst = Duration.ZERO;
        for (JsonValue value : times) {
            Instant time = (Instant) requireNonNull(
                    typer.type(value, DataType.Primitive.TIMESTAMP).value());
            greatest = ObjectUtils.max(greatest, time);
            worst = ObjectUtils.max(worst, Duration.between(time, greatest));
        }
        return worst;
    }
}
