/** Queries that run once over whole tables, and keep no checkpoint. */
@NullMarked
package io.silt.internal.adhoc;

import org.jspecify.annotations.NullMarked;
