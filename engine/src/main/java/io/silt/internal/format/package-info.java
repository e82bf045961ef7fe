/** Cuts text into records, before anything is typed. */
@NullMarked
package io.silt.internal.format;

import org.jspecify.annotations.NullMarked;
