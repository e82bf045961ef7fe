/** Writes and reads the files of a Delta log. Only this package uses Delta Standalone and Hadoop. */
@NullMarked
package io.silt.internal.delta.commit;

import org.jspecify.annotations.NullMarked;
