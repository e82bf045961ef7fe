package io.silt.internal.source.file;

import static io.silt.internal.sql.Sql.literal;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.schema.TypeParser;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.ParquetFile;
import io.silt.internal.sql.QueryException;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.storage.StoredObject;
import io.silt.internal.util.Json;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses the columns of a stream of Parquet files, and fits each file into them without loss. */
public final class ParquetColumns {
    private static final Column RESCUED = new Column("_rescued", DataType.Primitive.STRING);
    private static final int SAMPLE_FILES = 10;

    private ParquetColumns() {}

    /**
     * The columns that the stream has had so far, or else those of the oldest files; then any that the newest files add.
     *
     * @param position where the stream's checkpoint says it is
     */
    public static Schema of(Inbox inbox, @Nullable JsonNode position, Session session) {
        String stored = position == null ? null : position.path("columns").textValue();
        Schema schema = stored == null
                ? new Schema(List.of())
                : ((Schema) TypeParser.stored(stored)).without(List.of(RESCUED.name()));
        Bookmark mark = FilePosition.decode(position).listing();
        List<StoredObject> files = inbox.sample(mark == null ? null : mark.tail()).stream()
                .sorted(Comparator.comparing(StoredObject::modified).thenComparing(StoredObject::key))
                .toList();
        for (int i = 0; i < files.size(); i++) {
            if (i >= files.size() - (stored == null ? SAMPLE_FILES : 1) || (stored == null && i < SAMPLE_FILES)) {
                for (Column column : columnsOf(inbox, files.get(i), session)) {
                    // A running pipeline must not become invalid over a name that Delta cannot hold.
                    boolean wanted = stored == null || hasPlainNames(column);
                    schema = wanted && schema.find(column.name()).isEmpty() ? schema.plus(List.of(column)) : schema;
                }
            }
        }
        if (schema.columns().isEmpty()) {
            throw new IllegalArgumentException("there is no readable Parquet file in " + inbox.folder()
                    + " to take the columns from. Put one there first");
        }
        return schema.plus(List.of(RESCUED));
    }

    private static List<Column> columnsOf(Inbox inbox, StoredObject file, Session session) {
        try (Session.Scope scope = session.scope()) {
            return session.fetchCurrent(inbox.folder().locate(file)).stream()
                    .flatMap(path -> session.describe("FROM " + ParquetFile.scan(List.of(path))).stream())
                    .filter(column -> !isReserved(column.getKey()))
                    .map(column -> new Column(
                            column.getKey(), storable(column.getValue()).orElse(DataType.Primitive.STRING)))
                    .toList();
        } catch (QueryException damaged) {
            // The file is quarantined when its turn comes.
            return List.of();
        }
    }

    private static boolean hasPlainNames(Column column) {
        return column.toString().replaceAll("decimal\\(\\d+,\\d+\\)", "").matches("(?U)[\\w:<>,]+")
                && !column.name().contains(",");
    }

    private static boolean isReserved(String name) {
        return name.equalsIgnoreCase(RESCUED.name())
                || name.toLowerCase(Locale.ROOT).startsWith(Lineage.PREFIX);
    }

    private static Optional<DataType> storable(String duckType) {
        try {
            return Optional.of(TypeParser.stored(duckType));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** A select list of {@code schema} over a file's rows, which are named {@code _silt_file}. */
    static String fit(Schema schema, String scan, Session session) {
        List<Map.Entry<String, String>> unmatched = new ArrayList<>(session.describe("FROM " + scan));
        List<String> values = new ArrayList<>();
        List<String> rescued = new ArrayList<>();
        for (Column column : schema.without(List.of(RESCUED.name())).columns()) {
            Map.Entry<String, String> own = unmatched.stream()
                    .filter(each -> each.getKey().equalsIgnoreCase(column.name()))
                    .findFirst()
                    .orElse(null);
            if (own == null) {
                values.add("NULL");
                continue;
            }
            unmatched.remove(own);
            String cast =
                    "TRY_CAST(%s AS %s)".formatted(reference(own), column.type().sql());
            if (storable(own.getValue()).filter(column.type()::equals).isPresent()) {
                values.add(
                        "CAST(%s AS %s)".formatted(reference(own), column.type().sql()));
                continue;
            }
            String fits = "TRY_CAST(%s AS %s) IS NOT DISTINCT FROM %s".formatted(cast, own.getValue(), reference(own));
            boolean convertible = binds("SELECT " + fits + " FROM " + scan + " _silt_file", session);
            values.add(convertible ? "CASE WHEN " + fits + " THEN " + cast + " END" : "NULL");
            rescued.add(member(own, convertible ? fits : "false"));
        }
        unmatched.forEach(own -> rescued.add(member(own, "false")));
        values.add(
                rescued.isEmpty()
                        ? "NULL"
                        : "nullif('{' || concat_ws(',', " + String.join(", ", rescued) + ") || '}', '{}')");
        return String.join(", ", values);
    }

    private static String reference(Map.Entry<String, String> column) {
        return "_silt_file." + Sql.quote(column.getKey());
    }

    private static String member(Map.Entry<String, String> column, String fits) {
        // As a JSON number, a decimal could lose digits.
        String value = reference(column) + (column.getValue().matches("DECIMAL\\([\\d,]+\\)") ? "::VARCHAR" : "");
        return "CASE WHEN %s IS NOT NULL AND NOT (%s) THEN %s || to_json(%s)::VARCHAR END"
                .formatted(reference(column), fits, literal(Json.write(column.getKey()) + ":"), value);
    }

    private static boolean binds(String query, Session session) {
        try {
            session.describe(query);
            return true;
        } catch (QueryException unrelatedTypes) {
            return false;
        }
    }
}
