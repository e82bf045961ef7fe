/** The rows that a query rejects, and the search for those that make an expression fail. */
@NullMarked
package io.silt.internal.operator.errors;

import org.jspecify.annotations.NullMarked;
