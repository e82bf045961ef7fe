/** The other operators that keep state: deduplication, the join of two streams, and merge. */
@NullMarked
package io.silt.internal.operator.stateful;

import org.jspecify.annotations.NullMarked;
