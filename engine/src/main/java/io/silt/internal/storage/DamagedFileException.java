package io.silt.internal.storage;

import io.silt.SiltException;
import org.jspecify.annotations.Nullable;

/** A stored file is there, but is not what was written. Trying again does not help. */
public final class DamagedFileException extends SiltException {
    private static final long serialVersionUID = 1L;

    public DamagedFileException(Location file, String remedy, @Nullable Throwable cause) {
        super(file + " is damaged. " + remedy, cause);
    }
}
