package io.silt.internal.source;

/**
 * The bounds of one batch, which keep a backlog of any size within a fixed amount of memory. A table's batch may be
 * twice as large, so that it can take a batch of the table before it whole.
 *
 * @param textBytes of uncompressed input, as {@code weight} counts it
 */
public record BatchLimits(long rows, long textBytes, int files, RowWeight weight) {
    public static final BatchLimits DEFAULT = new BatchLimits(250_000, 48 << 20, 1000);

    public BatchLimits(long rows, long textBytes, int files) {
        this(rows, textBytes, files, RowWeight.UNPARSED);
    }

    public BatchLimits sharedBy(int sources) {
        return new BatchLimits(Math.max(1, rows / sources), Math.max(1, textBytes / sources), files, weight);
    }

    public BatchLimits weighedBy(RowWeight other) {
        return new BatchLimits(rows, textBytes, files, other);
    }

    /**
     * A first guess, from the log alone, of how much of a batch a table's file takes up, in rows: its own, or more if
     * they are large or very few.
     */
    public long weigh(long fileRows, long fileBytes) {
        return Math.max(Math.max(fileRows, rows / files), (long) ((double) fileBytes * 4 / textBytes * rows));
    }
}
