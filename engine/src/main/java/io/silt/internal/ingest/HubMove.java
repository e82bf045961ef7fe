package io.silt.internal.ingest;

/** How a table goes on after it was moved to the hub that its connection leads to. */
public enum HubMove {
    /** The table reads that hub already. */
    NEEDLESS,
    FROM_BEGINNING,
    FROM_POSITIONS
}
