/** Reads the Avro files of Event Hubs Capture. */
@NullMarked
package io.silt.internal.ingest.capture;

import org.jspecify.annotations.NullMarked;
