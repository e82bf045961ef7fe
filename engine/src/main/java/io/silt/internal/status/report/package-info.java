/** The status of a pipeline as one HTML page. */
@NullMarked
package io.silt.internal.status.report;

import org.jspecify.annotations.NullMarked;
