/** Finds out where the tables stand, and why, without writing anything. */
@NullMarked
package io.silt.internal.status;

import org.jspecify.annotations.NullMarked;
