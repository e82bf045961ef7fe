/** Compaction, vacuum and the removal of rows. */
@NullMarked
package io.silt.internal.delta.maintenance;

import org.jspecify.annotations.NullMarked;
