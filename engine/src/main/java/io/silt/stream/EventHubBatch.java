package io.silt.stream;

import io.silt.SiltException;
import io.silt.internal.ingest.hub.HubEvent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events of one partition, as the Azure Functions host delivers them to an Event Hubs trigger, for {@link
 * Pipeline#ingest}.
 *
 * <p>Declare the trigger with {@code cardinality = Cardinality.MANY} and {@code dataType = "binary"}, since the host
 * alters bodies that are bound as strings. Then give each of the function's six arguments to the {@link Builder}
 * method that names its binding.
 *
 * <p>The bodies are not copied, so do not change them while the batch is in use.
 */
public final class EventHubBatch {
    private final @Nullable String namespace;
    private final String partition;
    private final List<HubEvent> events;

    private EventHubBatch(@Nullable String namespace, String partition, List<HubEvent> events) {
        this.namespace = namespace;
        this.partition = partition;
        this.events = events;
    }

    /** Starts a batch. */
    public static Builder builder() {
        return new Builder();
    }

    /** The id of the partition that the events are from. */
    public String partition() {
        return partition;
    }

    /** The number of events. */
    public int size() {
        return events.size();
    }

    @Nullable
    String namespace() {
        return namespace;
    }

    List<HubEvent> events() {
        return events;
    }

    /** Collects a trigger's arguments, all of which are required. Not thread-safe. */
    public static final class Builder {
        private @Nullable List<byte[]> bodies;
        private @Nullable List<Long> sequenceNumbers;
        private @Nullable List<String> enqueuedTimes;
        private @Nullable String properties;
        private @Nullable String systemProperties;
        private @Nullable String partitionContext;

        private Builder() {}

        /** Takes the argument that has the {@code @EventHubTrigger} annotation. */
        public Builder bodies(List<byte[]> bodies) {
            this.bodies = bodies;
            return this;
        }

        /** Takes the binding {@code SequenceNumberArray}. */
        public Builder sequenceNumbers(List<Long> sequenceNumbers) {
            this.sequenceNumbers = sequenceNumbers;
            return this;
        }

        /** Takes the binding {@code EnqueuedTimeUtcArray}: ISO 8601 times, which are UTC unless they have an offset. */
        public Builder enqueuedTimes(String... enqueuedTimes) {
            this.enqueuedTimes = List.of(enqueuedTimes);
            return this;
        }

        /** Takes the binding {@code PropertiesArray}: a JSON array with an object for each event. */
        public Builder properties(String json) {
            this.properties = json;
            return this;
        }

        /** Takes the binding {@code SystemPropertiesArray}: a JSON array with an object for each event. */
        public Builder systemProperties(String json) {
            this.systemProperties = json;
            return this;
        }

        /**
         * Takes the binding {@code PartitionContext}: a JSON object with the {@code PartitionId} and, if the host gives
         * it, the {@code FullyQualifiedNamespace}.
         */
        public Builder partitionContext(String json) {
            this.partitionContext = json;
            return this;
        }

        /**
         * Puts the events together.
         *
         * @throws SiltException if an argument is missing, the partition is not named, or the arrays differ in length
         */
        public EventHubBatch build() {
            String context = given(partitionContext, "partitionContext");
            return new EventHubBatch(
                    TriggerArguments.namespace(context),
                    TriggerArguments.partition(context),
                    TriggerArguments.events(
                            given(bodies, "bodies"),
                            given(sequenceNumbers, "sequenceNumbers"),
                            given(enqueuedTimes, "enqueuedTimes"),
                            given(properties, "properties"),
                            given(systemProperties, "systemProperties")));
        }

        private static <T> T given(@Nullable T argument, String method) {
            if (argument == null) {
                throw new SiltException(
                        "The batch has no %1$s. Give the trigger's argument to %1$s().".formatted(method));
            }
            return argument;
        }
    }
}
