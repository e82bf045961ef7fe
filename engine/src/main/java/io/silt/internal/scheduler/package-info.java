/** Decides which tables run when, and in what order. */
@NullMarked
package io.silt.internal.scheduler;

import org.jspecify.annotations.NullMarked;
