package io.silt.internal.sql;

import io.silt.internal.storage.DamagedFileException;
import io.silt.internal.storage.FileCache;
import io.silt.internal.storage.Location;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The Parquet files that a session's statements may be reading. DuckDB reports a damaged one as it does a bad value, and
 * often without its name, so after a failure each is read through, once.
 */
final class ReadFiles {
    private static final Pattern NOT_DAMAGE = Pattern.compile(
            "^(Parser|Binder|Catalog|Out of Memory|INTERRUPT|FATAL)|Cannot open file|No files found|Too many open");

    private record Origin(Location file, String remedy) {}

    private final Connection connection;
    private final FileCache cache;
    private final Map<Path, Origin> unchecked = new HashMap<>();

    ReadFiles(Connection connection, FileCache cache) {
        this.connection = connection;
        this.cache = cache;
    }

    /** Counts a local copy among the files, until the returned action runs. */
    Runnable add(Path copy, Location file, String remedy) {
        return unchecked.putIfAbsent(copy, new Origin(file, remedy)) == null ? () -> unchecked.remove(copy) : () -> {};
    }

    /** Fails if one of the files is damaged, and so may have caused a failure. */
    void requireSound(QueryException failure) {
        if (!mayBeDamage(failure)) {
            return;
        }
        for (Map.Entry<Path, Origin> copy : Map.copyOf(unchecked).entrySet()) {
            try (Statement statement = connection.createStatement()) {
                statement.execute("SELECT max(hash(COLUMNS(*))) FROM " + ParquetFile.scan(List.of(copy.getKey())));
            } catch (SQLException e) {
                if (mayBeDamage(new QueryException(e))) {
                    cache.discard(copy.getKey());
                    throw new DamagedFileException(copy.getValue().file, copy.getValue().remedy, e);
                }
            }
            unchecked.remove(copy.getKey());
        }
    }

    private static boolean mayBeDamage(QueryException failure) {
        return !NOT_DAMAGE.matcher(String.valueOf(failure.getMessage())).find();
    }
}
