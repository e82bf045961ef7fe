package io.silt.bench.cliffs;

/** A job that could be far slower than another, and that other. */
interface Cliff {
    /** Work that can be done again and again, each time from the start. */
    interface Job {
        Result run();
    }

    /** How many rows a job wrote, and the most that its state held. */
    record Result(long rows, long stateRows) {}

    /** The names are for the figures. */
    record Pair(String name, Job job, String comparisonName, Job comparison) {}

    /** Makes the input, which is not timed. */
    Pair prepare(Lake lake);
}
