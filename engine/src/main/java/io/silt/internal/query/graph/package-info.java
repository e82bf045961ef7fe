/** The graph of operators that a query runs as. */
@NullMarked
package io.silt.internal.query.graph;

import org.jspecify.annotations.NullMarked;
