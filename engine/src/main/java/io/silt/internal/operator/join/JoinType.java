package io.silt.internal.operator.join;

/** Which rows a join writes, as in SQL. */
public enum JoinType {
    INNER,
    LEFT,
    RIGHT,
    FULL,
    SEMI,
    ANTI;

    /** Whether it writes pairs, and not left rows alone. */
    public boolean writesPairs() {
        return this != SEMI && this != ANTI;
    }

    public boolean writesUnmatchedLeft() {
        return this == LEFT || this == FULL || this == ANTI;
    }

    public boolean writesUnmatchedRight() {
        return this == RIGHT || this == FULL;
    }
}
