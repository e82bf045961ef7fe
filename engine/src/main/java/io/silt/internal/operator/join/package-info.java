/** Joins of two streams. */
@NullMarked
package io.silt.internal.operator.join;

import org.jspecify.annotations.NullMarked;
