/** Compiles the joins of a query, of two streams or of a stream and lookups. */
@NullMarked
package io.silt.internal.query.join;

import org.jspecify.annotations.NullMarked;
