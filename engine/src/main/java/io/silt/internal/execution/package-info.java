/** Runs one table: its micro-batches, their commits, and who may run it. */
@NullMarked
package io.silt.internal.execution;

import org.jspecify.annotations.NullMarked;
