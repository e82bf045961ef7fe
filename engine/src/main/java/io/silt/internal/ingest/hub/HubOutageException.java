package io.silt.internal.ingest.hub;

import io.silt.SiltException;

/** A hub did not answer in time. Nothing needs repair, so a continuous run tries again. */
public final class HubOutageException extends SiltException {
    private static final long serialVersionUID = 1L;

    public HubOutageException(String message) {
        super(message);
    }
}
