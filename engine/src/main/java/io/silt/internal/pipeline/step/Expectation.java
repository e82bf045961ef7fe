package io.silt.internal.pipeline.step;

/** A named condition that every row should meet. */
public record Expectation(String name, String check, OnViolation onViolation) {
    /** What becomes of a row that does not meet it. */
    public enum OnViolation {
        QUARANTINE,
        WARN,
        FAIL
    }
}
