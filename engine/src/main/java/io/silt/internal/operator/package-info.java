/** What the operators of a query share. Each is checked against its input once, and builds SQL for every batch. */
@NullMarked
package io.silt.internal.operator;

import org.jspecify.annotations.NullMarked;
