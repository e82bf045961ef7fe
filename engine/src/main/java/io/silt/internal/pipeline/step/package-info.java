/** The model of the steps that a query applies to its rows. */
@NullMarked
package io.silt.internal.pipeline.step;

import org.jspecify.annotations.NullMarked;
