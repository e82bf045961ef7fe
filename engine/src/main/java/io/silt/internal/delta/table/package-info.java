/** A Delta table's data files: scans, statistics, skipping, history and the change feed. */
@NullMarked
package io.silt.internal.delta.table;

import org.jspecify.annotations.NullMarked;
