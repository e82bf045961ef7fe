package io.silt.internal.execution;

/** What the tables that read a table may ask about it, from any thread. No question writes anything. */
public interface UpstreamTable {
    String name();

    /** Whether it has taken in some of its input, or has none. */
    boolean hasStarted();

    /** Whether it holds everything that its sources have, with nothing kept back. */
    boolean isDrained();

    /** Whether a refresh has yet to replace its rows. */
    default boolean isRebuilding() {
        return false;
    }
}
