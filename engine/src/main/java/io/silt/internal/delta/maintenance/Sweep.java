package io.silt.internal.delta.maintenance;

import org.jspecify.annotations.Nullable;

/** Removes the garbage in one listing, in short steps. */
interface Sweep {
    /** A slow account lists this many names in two seconds. */
    int PAGE = 1000;

    /** Lists at most one page, and removes a few files. Returns whether there is more to do. */
    boolean step();

    /** Where a listing must resume to find the garbage that is left; null for its start. */
    @Nullable
    String cursor();
}
