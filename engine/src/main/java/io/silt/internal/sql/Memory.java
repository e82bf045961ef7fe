package io.silt.internal.sql;

import java.lang.management.ManagementFactory;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** The two kinds of memory that a batch can run out of. */
public enum Memory {
    DUCKDB("Raise " + Database.MEMORY_LIMIT + ", or make the state and the lookups smaller.") {
        // Just after a failure, DuckDB has spilled all that it can, so what it still holds is not to be had.
        @Override
        public long freeBytes(Session session) {
            return session.number(
                            "SELECT (parse_formatted_bytes(current_setting('memory_limit')) - sum(memory_usage_bytes))::BIGINT FROM duckdb_memory()")
                    .orElseThrow();
        }
    },
    HEAP("Give Java more, as in SILT_JAVA_OPTS=-Xmx2g, or use a larger instance.") {
        @Override
        public long freeBytes(Session session) {
            ManagementFactory.getMemoryMXBean().gc();
            Runtime java = Runtime.getRuntime();
            return java.maxMemory() - java.totalMemory() + java.freeMemory();
        }
    };

    // A commit and an appender report the same failure under other headings.
    private static final Pattern NO_BLOCK = Pattern.compile(
            "(?s)(TransactionContext Error|Appender error).*(allocate|pin|offload) (data )?(block|of size)");

    private final String remedy;

    Memory(String remedy) {
        this.remedy = remedy;
    }

    /** The memory whose lack caused a failure, if that is what did. */
    public static Optional<Memory> exhaustedBy(Throwable failure) {
        for (Throwable cause : ExceptionUtils.getThrowableList(failure)) {
            if (cause instanceof OutOfMemoryError) {
                return Optional.of(HEAP);
            }
            if (cause instanceof QueryException query
                    && (query.isOutOfMemory()
                            || NO_BLOCK.matcher(String.valueOf(query.getMessage()))
                                    .lookingAt())) {
                return Optional.of(DUCKDB);
            }
        }
        return Optional.empty();
    }

    public abstract long freeBytes(Session session);

    public String remedy() {
        return remedy;
    }
}
