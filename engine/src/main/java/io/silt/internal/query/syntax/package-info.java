/** A query's syntax tree, before anything is known of its columns. */
@NullMarked
package io.silt.internal.query.syntax;

import org.jspecify.annotations.NullMarked;
