package io.silt;

import io.silt.internal.util.Secrets;
import org.jspecify.annotations.Nullable;

/**
 * A failure whose message is written for the user: what happened, and what to do about it. Keys, passwords and
 * signatures of connection strings are replaced by {@code ***} in the message, but not in the cause.
 */
public class SiltException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public SiltException(String message) {
        super(Secrets.redact(message));
    }

    public SiltException(String message, @Nullable Throwable cause) {
        super(Secrets.redact(message), cause);
    }
}
