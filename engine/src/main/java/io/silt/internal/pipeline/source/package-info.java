/** The model of where a table's rows come from. */
@NullMarked
package io.silt.internal.pipeline.source;

import org.jspecify.annotations.NullMarked;
