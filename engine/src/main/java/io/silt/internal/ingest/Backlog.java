package io.silt.internal.ingest;

import java.time.Instant;

/** A partition with unread events, the first of which has waited {@code since}. */
public record Backlog(String partition, Instant since) {}
