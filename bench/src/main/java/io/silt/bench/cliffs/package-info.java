/** Jobs that a naive plan makes far slower than their like, each measured beside that like. */
@NullMarked
package io.silt.bench.cliffs;

import org.jspecify.annotations.NullMarked;
