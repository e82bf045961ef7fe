/** Kafka topics, through the Apache Kafka client. */
@NullMarked
package io.silt.internal.ingest.kafka;

import org.jspecify.annotations.NullMarked;
