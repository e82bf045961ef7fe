/** Turns the bodies of events into typed rows. */
@NullMarked
package io.silt.internal.operator.parse;

import org.jspecify.annotations.NullMarked;
