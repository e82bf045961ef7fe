/** The operators that treat each row on its own. */
@NullMarked
package io.silt.internal.operator.stateless;

import org.jspecify.annotations.NullMarked;
