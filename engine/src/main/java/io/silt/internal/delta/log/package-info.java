/** The transaction log: its tail, its checkpoints, and the one routine that commits. */
@NullMarked
package io.silt.internal.delta.log;

import org.jspecify.annotations.NullMarked;
