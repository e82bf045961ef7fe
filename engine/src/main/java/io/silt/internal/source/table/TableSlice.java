package io.silt.internal.source.table;

import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.table.DeltaTable;
import java.util.List;
import java.util.function.Function;

/**
 * The rows that one batch takes from a table.
 *
 * @param condition picks the rows from a scan of the files
 * @param shorten gives a slice with some of the rows, and none from a place on, which must not be that of the first
 */
public record TableSlice(
        List<DataFile> files,
        String condition,
        TablePosition next,
        boolean settled,
        Function<Place, TableSlice> shorten) {
    /** A row of a file, which is given by its index. */
    public record Place(int file, long row) {
        /** A condition on a scan of some number of files, for the rows before this one. */
        String rowsBefore(int files) {
            String inFile = DeltaTable.ROW_IN_FILE + " < " + row;
            return files == 1 && file == 0
                    ? inFile
                    : "(%1$s < %2$s OR (%1$s = %2$s AND %3$s))".formatted(DeltaTable.FILE, file, inFile);
        }
    }

    /** A slice that is shortened by stopping at the very place, which leaves it unsettled. */
    static TableSlice of(
            List<DataFile> files,
            String condition,
            TablePosition next,
            boolean settled,
            Function<Place, TablePosition> stoppedAt) {
        return new TableSlice(files, condition, next, settled, place -> {
            int reached = place.file() + (place.row() > 0 ? 1 : 0);
            return of(
                    files.subList(0, reached),
                    condition + " AND " + place.rowsBefore(reached),
                    stoppedAt.apply(place),
                    false,
                    stoppedAt);
        });
    }
}
