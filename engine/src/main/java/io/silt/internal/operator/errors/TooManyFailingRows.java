package io.silt.internal.operator.errors;

/** It would take too long to find all the rows that make an expression fail. The batch is to be retried with fewer. */
public final class TooManyFailingRows extends RuntimeException {
    /** The most that one batch looks for one by one. */
    public static final int LIMIT = 2000;

    private static final long serialVersionUID = 1L;
}
