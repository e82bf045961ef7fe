/** What people do to a table beside running it: refresh, replay, delete and maintenance. */
@NullMarked
package io.silt.internal.admin;

import org.jspecify.annotations.NullMarked;
