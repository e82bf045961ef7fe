/** What Silt asks of a hub, which is an event hub or a Kafka topic. */
@NullMarked
package io.silt.internal.ingest.hub;

import org.jspecify.annotations.NullMarked;
