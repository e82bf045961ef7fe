/** Checks a pipeline's tables against each other, and turns each one's steps into a chain of operators. */
@NullMarked
package io.silt.internal.plan;

import org.jspecify.annotations.NullMarked;
