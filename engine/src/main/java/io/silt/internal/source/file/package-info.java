/** Files that arrive in a folder, as a source. */
@NullMarked
package io.silt.internal.source.file;

import org.jspecify.annotations.NullMarked;
