/** Puts a pipeline's parts together, for the public API and the command line. */
@NullMarked
package io.silt.internal.runtime;

import org.jspecify.annotations.NullMarked;
