/** Aggregation, by keys and by windows of event time. */
@NullMarked
package io.silt.internal.operator.aggregate;

import org.jspecify.annotations.NullMarked;
