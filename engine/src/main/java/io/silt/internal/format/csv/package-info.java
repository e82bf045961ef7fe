/** Reads CSV however it was saved. */
@NullMarked
package io.silt.internal.format.csv;

import org.jspecify.annotations.NullMarked;
