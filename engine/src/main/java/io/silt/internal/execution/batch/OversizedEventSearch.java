package io.silt.internal.execution.batch;

import static io.silt.internal.sql.Sql.commas;
import static java.util.Objects.requireNonNull;

import io.silt.internal.schema.RawTables;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.Source;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.Memory;
import io.silt.internal.sql.Session;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds out whether an event itself is what exhausts the memory. It is, if the steps without state fail on it alone,
 * with ample memory free, and do not fail on a blank event, as they would if a lookup were too large.
 */
record OversizedEventSearch(RunningQuery query) {
    private static final long AMPLE_BYTES = 200_000_000;

    /** The numbers of the rows to blame, by input. The inputs must be of a few rows only. */
    Map<String, Set<Long>> findTooLarge(Map<String, Source.Batch> inputs) {
        Map<String, Set<Long>> tooLarge = new HashMap<>();
        inputs.forEach((input, batch) -> {
            String numbers = "SELECT " + Lineage.ROW + " FROM (" + batch.rows() + ")";
            for (long row : query.session().list(numbers, result -> result.getLong(1))) {
                if (isTooLarge(input, batch, "FROM (%s) WHERE %s = %s".formatted(batch.rows(), Lineage.ROW, row))) {
                    tooLarge.computeIfAbsent(input, absent -> new HashSet<>()).add(row);
                }
            }
        });
        return tooLarge;
    }

    private boolean isTooLarge(String input, Source.Batch batch, String event) {
        String blank = blank(event, requireNonNull(query.sources().get(input)).schema());
        return exhaustedBy(input, batch.withRows(event, 1))
                        .filter(memory -> memory.freeBytes(query.session()) >= AMPLE_BYTES)
                        .isPresent()
                && exhaustedBy(input, batch.withRows(blank, 1)).isEmpty()
                // Once more, in case something else held the memory for a moment.
                && exhaustedBy(input, batch.withRows(event, 1)).isPresent();
    }

    private Optional<Memory> exhaustedBy(String input, Source.Batch event) {
        try (Session.Scope scope = query.session().scope()) {
            query.plan().applyStateless(Map.of(input, event), query.session());
            return Optional.empty();
        } catch (RuntimeException | OutOfMemoryError e) {
            // Any other failure is the real batch's to report.
            return Memory.exhaustedBy(e);
        }
    }

    /** A source's rows without their content. */
    private static String blank(String rows, Schema schema) {
        String blanks = commas(schema.columns(), column -> {
            boolean isBody = column.name().equals(RawTables.BODY) && RawTables.isRaw(schema);
            return "CAST(%s AS %s) AS %s"
                    .formatted(isBody ? "'{}'" : "NULL", column.type().sql(), column.sql());
        });
        return "SELECT * REPLACE (" + blanks + ") FROM (" + rows + ")";
    }
}
