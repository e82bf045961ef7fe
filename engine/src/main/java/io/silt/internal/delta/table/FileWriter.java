package io.silt.internal.delta.table;

import static io.silt.internal.sql.Sql.commas;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.ParquetFile;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Stores rows as a table's Parquet files, one for each partition. No reader sees them until they are committed. */
public final class FileWriter {
    private static final String PARTITION = "_silt_partition";
    private static final int MAX_FOLDER_PART = 40;

    private final Location table;
    private final String prefix;
    private final Session session;

    /** {@code prefix} is the folder below the table, with its slash, or empty. */
    public FileWriter(Location table, String prefix, Session session) {
        this.table = table;
        this.prefix = prefix;
        this.session = session;
    }

    /** The rows of each file keep the query's order. */
    List<DataFile> write(Schema schema, List<String> partitionBy, String query) {
        if (partitionBy.isEmpty()) {
            return file(schema, Map.of(), query).stream().toList();
        }
        List<Column> keys = partitionBy.stream().map(schema::require).toList();
        Schema stored = schema.without(partitionBy);
        try (Session.Scope scope = session.scope()) {
            Session.Table rows = session.materialize("SELECT *, to_json([%s])::VARCHAR AS %s FROM (SELECT %s FROM (%s))"
                    .formatted(commas(keys, FileWriter::text), PARTITION, schema.casts(), query));
            // Sorted, so that each file reads its own stretch of the rows and not all of them.
            Session.Table sorted = session.materialize("FROM " + rows + " ORDER BY " + PARTITION + ", rowid");
            List<DataFile> files = new ArrayList<>();
            String stretches =
                    "SELECT " + PARTITION + ", count(*) FROM " + sorted + " GROUP BY ALL ORDER BY " + PARTITION;
            long first = 0;
            for (Map.Entry<String, Long> partition :
                    session.list(stretches, row -> Map.entry(row.getString(1), row.getLong(2)))) {
                JsonNode texts = Json.parse(partition.getKey());
                Map<String, @Nullable String> values = new LinkedHashMap<>();
                partitionBy.forEach(
                        name -> values.put(name, texts.path(values.size()).textValue()));
                long end = first + partition.getValue();
                file(stored, values, "FROM %s WHERE rowid >= %s AND rowid < %s".formatted(sorted, first, end))
                        .ifPresent(files::add);
                first = end;
            }
            return files;
        }
    }

    /** Stores rows that all belong to one partition. */
    public Optional<DataFile> file(Schema stored, Map<String, @Nullable String> partition, String query) {
        return file("", stored, partition, query);
    }

    /** Like {@link #file(Schema, Map, String)}, under a name that has a label before its id. */
    public Optional<DataFile> file(String label, Schema stored, Map<String, @Nullable String> partition, String query) {
        StringBuilder folder = new StringBuilder(prefix);
        partition.forEach((name, value) -> folder.append(plain(name))
                .append('=')
                .append(value == null ? "__HIVE_DEFAULT_PARTITION__" : plain(value))
                .append('/'));
        String path = folder + "part-" + label + UUID.randomUUID() + ".snappy.parquet";
        return ParquetFile.write(session, "SELECT " + stored.casts() + " FROM (" + query + ")", table.child(path))
                .map(file -> new DataFile(
                        path,
                        file.size(),
                        System.currentTimeMillis(),
                        FileStatistics.of(file, stored),
                        partition,
                        null,
                        null));
    }

    // Readers take the values from the log, so a folder needs no character that engines escape in different ways.
    private static String plain(String text) {
        return StringUtils.left(text.replaceAll("[^A-Za-z0-9.-]", "_"), MAX_FOLDER_PART)
                .replaceAll("\\.$", "_");
    }

    private static String text(Column column) {
        return column.type() == DataType.Primitive.TIMESTAMP
                ? Sql.isoText(column.sql())
                : "nullif(" + column.sql() + "::VARCHAR, '')";
    }
}
