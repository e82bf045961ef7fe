/** Runs one table: it fires its trigger, chooses its next batch, and knows who may run it. */
@NullMarked
package io.silt.internal.execution;

import org.jspecify.annotations.NullMarked;
