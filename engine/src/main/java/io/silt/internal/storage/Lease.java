package io.silt.internal.storage;

/** An advisory lock. It can lapse unnoticed, so it may save work but must never guard correctness. */
public interface Lease extends AutoCloseable {
    /** Asks the storage whether the lease is still this holder's, and extends it. Never fails: in doubt, it is not. */
    default boolean renew() {
        return true;
    }

    /** Releases the lease. Never fails: a lease that cannot be released lapses. */
    @Override
    void close();
}
