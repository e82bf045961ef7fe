/** Compiles the key {@code query} into a graph of operators, one clause at a time. */
@NullMarked
package io.silt.internal.query;

import org.jspecify.annotations.NullMarked;
