package io.silt.internal.pipeline.yaml;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.silt.internal.pipeline.step.EpochUnit;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.util.Suggestion;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads {@code parse.formats}. */
final class FormatsReader {
    private static final Map<String, EpochUnit> UNITS =
            new TreeMap<>(Stream.of(EpochUnit.values()).collect(toMap(EpochUnit::toString, unit -> unit)));

    private FormatsReader() {}

    /** The units, by the declared names of their columns. */
    static Map<String, EpochUnit> read(YamlValue formats, Schema columns) {
        Map<String, EpochUnit> units = new LinkedHashMap<>();
        formats.entries().forEach((name, format) -> {
            Column column = columns.find(name)
                    .orElseThrow(() -> format.invalid(
                            "there is no such column in 'columns'. " + Suggestion.forName(name, columns.names())));
            if (!holdsTime(column.type())) {
                throw format.invalid("the column is of type %s. Declare it as a timestamp or a date, or leave this out"
                        .formatted(column.type()));
            }
            String unit = format.oneOf(UNITS.keySet().toArray(String[]::new));
            units.put(column.name(), requireNonNull(UNITS.get(unit)));
        });
        return units;
    }

    private static boolean holdsTime(DataType type) {
        if (type instanceof Schema struct) {
            return struct.columns().stream().anyMatch(field -> holdsTime(field.type()));
        }
        if (type instanceof DataType.ArrayOf array) {
            return holdsTime(array.element());
        }
        return type instanceof DataType.MapOf map
                ? holdsTime(map.value())
                : type == DataType.Primitive.TIMESTAMP || type == DataType.Primitive.DATE;
    }
}
