/** One micro-batch of a query, from recovery to its commit and publication. */
@NullMarked
package io.silt.internal.execution.batch;

import org.jspecify.annotations.NullMarked;
