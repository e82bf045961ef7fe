package io.silt;

/**
 * User code for what SQL cannot say. It gets each key's rows in the order of their event time, with ties by arrival, and
 * keeps a state and timers for the key. Both are stored in the checkpoint, so its rows are written exactly once.
 *
 * <p>A class named in a pipeline file needs a public constructor without parameters. One instance serves all keys of a
 * table, on one thread at a time. After a failure it may see the same rows again, so all that it remembers must be in the
 * {@link KeyContext}.
 *
 * <p>A call that throws has no effect, and its row is quarantined. The table stops instead, and nothing is lost, if the
 * exception comes from the network, or if a call that worked before now throws too.
 */
public interface KeyedProcessor {
    /** The columns of the rows that it emits, in Spark's notation: {@code "deviceId string, since timestamp"}. */
    String columns();

    /** The columns of a key's state, in the same notation. */
    default String stateColumns() {
        return "";
    }

    /** Called for each row, once the watermark has reached it. */
    void onRow(Row row, KeyContext context);

    /** Called for each timer, once the watermark has reached it and after the rows up to its time. */
    default void onTimer(KeyContext context) {}
}
