/** What a query reads in bounded batches, and the union of several such sources. */
@NullMarked
package io.silt.internal.source;

import org.jspecify.annotations.NullMarked;
