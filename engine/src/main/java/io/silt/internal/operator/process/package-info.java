/** Runs a user's {@link io.silt.KeyedProcessor}. */
@NullMarked
package io.silt.internal.operator.process;

import org.jspecify.annotations.NullMarked;
