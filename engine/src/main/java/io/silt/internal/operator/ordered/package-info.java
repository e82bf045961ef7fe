/** Window functions on a stream: rows wait for the watermark, and then meet the history that their key needs. */
@NullMarked
package io.silt.internal.operator.ordered;

import org.jspecify.annotations.NullMarked;
