/** What the watermark says about the columns and expressions of a query. */
@NullMarked
package io.silt.internal.query.time;

import org.jspecify.annotations.NullMarked;
