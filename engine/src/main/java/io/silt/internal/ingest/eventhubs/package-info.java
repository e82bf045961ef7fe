/** Event hubs, through the Azure SDK. */
@NullMarked
package io.silt.internal.ingest.eventhubs;

import org.jspecify.annotations.NullMarked;
