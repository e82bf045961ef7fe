/** Reads the pipeline file, and the Java API's options, into the model. */
@NullMarked
package io.silt.internal.pipeline.yaml;

import org.jspecify.annotations.NullMarked;
