package io.silt.internal.pipeline.source;

import org.jspecify.annotations.Nullable;

/**
 * Which of a table's rows a reader takes.
 *
 * @param start where a stream starts; null to start with all that the table holds
 * @param asOf the version that a one-off batch reads; null for the latest
 */
public record TableReading(
        boolean changeFeed,
        @Nullable TablePoint start,
        boolean skipChangeCommits,
        @Nullable TablePoint asOf) {
    public static final TableReading PLAIN = new TableReading(false, null, false, null);

    public TableReading {
        if (changeFeed && skipChangeCommits) {
            throw new IllegalArgumentException(
                    "readChangeFeed reads the changes that skipChangeCommits would skip. Give one of them");
        }
    }
}
