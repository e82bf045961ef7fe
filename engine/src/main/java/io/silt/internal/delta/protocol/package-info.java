/** What a Delta log says, as values. */
@NullMarked
package io.silt.internal.delta.protocol;

import org.jspecify.annotations.NullMarked;
