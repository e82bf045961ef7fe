package io.silt.internal.delta.protocol;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Leads from a table's columns to their names in its files, which differ once it uses column mapping. */
public final class ColumnMapping {
    private final Schema logical;
    private final Schema physical;

    public ColumnMapping(@Nullable TableMetadata metadata) {
        boolean maps = metadata != null && metadata.mapsColumns();
        this.logical = maps ? requireNonNull(metadata).schema() : new Schema(List.of());
        this.physical = maps ? requireNonNull(metadata).physicalSchema() : logical;
    }

    /** A column as the files have it. */
    public Column stored(Column column) {
        return logical.find(column.name())
                .map(known -> physical.columns().get(logical.columns().indexOf(known)))
                .orElse(column);
    }

    /** Whether files with these columns, in lower case, use the table's names. Converted ones may go by ids alone. */
    public boolean fits(Set<String> fileColumns, int partitionColumns) {
        return physical.columns().size() <= partitionColumns
                || physical.names().stream().anyMatch(name -> fileColumns.contains(name.toLowerCase(Locale.ROOT)));
    }

    /** Turns a value of {@link #stored} into one of the column. */
    public String restore(String value, Column column) {
        Column stored = stored(column);
        String typed = "CAST(" + value + " AS " + stored.type().sql() + ")";
        return stored.type().equals(column.type())
                ? typed
                : "CAST(%s AS %s)"
                        .formatted(
                                rename(
                                        typed,
                                        stored.type(),
                                        logical.require(column.name()).type(),
                                        0),
                                column.type().sql());
    }

    private static String rename(String value, DataType from, DataType to, int depth) {
        String item = "_silt_item" + depth;
        if (from.equals(to)) {
            return value;
        }
        if (from instanceof DataType.ArrayOf array) {
            return "list_transform(%s, lambda %s: %s)"
                    .formatted(
                            value, item, rename(item, array.element(), ((DataType.ArrayOf) to).element(), depth + 1));
        }
        if (from instanceof DataType.MapOf map) {
            DataType.MapOf wanted = (DataType.MapOf) to;
            return "map_from_entries(list_transform(map_entries(%s), lambda %s: {key: %s, value: %s}))"
                    .formatted(
                            value,
                            item,
                            rename(item + ".key", map.key(), wanted.key(), depth + 1),
                            rename(item + ".value", map.value(), wanted.value(), depth + 1));
        }
        List<Column> fields = ((Schema) from).columns();
        List<Column> named = ((Schema) to).columns();
        return IntStream.range(0, fields.size())
                .mapToObj(i -> named.get(i).sql() + " := "
                        + rename(
                                "struct_extract_at(%s, %s)".formatted(value, i + 1),
                                fields.get(i).type(),
                                named.get(i).type(),
                                depth))
                .collect(joining(", ", "CASE WHEN " + value + " IS NOT NULL THEN struct_pack(", ") END"));
    }
}
