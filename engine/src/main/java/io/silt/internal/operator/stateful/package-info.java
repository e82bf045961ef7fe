/** The other operators that keep state: deduplication and merge. */
@NullMarked
package io.silt.internal.operator.stateful;

import org.jspecify.annotations.NullMarked;
