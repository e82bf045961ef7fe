/**
 * Streaming queries in Java, in the vocabulary of Spark Structured Streaming. Start with {@link io.silt.stream.Silt} to
 * write queries in Java, or with {@link io.silt.stream.Pipeline} to run a pipeline file from your own app.
 */
@NullMarked
package io.silt.stream;

import org.jspecify.annotations.NullMarked;
