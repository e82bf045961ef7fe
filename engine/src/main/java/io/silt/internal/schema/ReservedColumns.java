package io.silt.internal.schema;

/** The columns that Silt adds to users' tables. */
public final class ReservedColumns {
    /** What a record has beyond its typed columns, as JSON. */
    public static final String RESCUED = "_rescued";

    public static final String WINDOW_START = "window_start";
    public static final String WINDOW_END = "window_end";

    private ReservedColumns() {}
}
