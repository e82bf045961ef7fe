/** Lands a hub in a Delta table exactly once, whether the Functions host delivers its events or Silt pulls them. */
@NullMarked
package io.silt.internal.ingest;

import org.jspecify.annotations.NullMarked;
