/** Where a query's rows go. Their files are written before the batch's record exists, and published after. */
@NullMarked
package io.silt.internal.sink;

import org.jspecify.annotations.NullMarked;
