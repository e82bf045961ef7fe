/** A Delta table as a source. */
@NullMarked
package io.silt.internal.source.table;

import org.jspecify.annotations.NullMarked;
