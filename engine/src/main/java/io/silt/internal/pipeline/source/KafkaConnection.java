package io.silt.internal.pipeline.source;

import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How to reach a Kafka cluster. The values of {@code properties} may be secret. */
public record KafkaConnection(String bootstrapServers, Map<String, String> properties) {
    /** The client properties that reading each committed record once, and changing nothing, depends on. */
    public static final Map<String, String> FIXED = Map.of(
            "isolation.level", "read_committed",
            "auto.offset.reset", "none",
            "enable.auto.commit", "false",
            "allow.auto.create.topics", "false",
            "check.crcs", "true");

    private static final Set<String> CHANGING_RECORDS =
            Set.of("key.deserializer", "value.deserializer", "interceptor.classes");

    private static final Pattern EVENT_HUBS =
            Pattern.compile("(?i)\\.servicebus\\.(windows\\.net|usgovcloudapi\\.net|chinacloudapi\\.cn)\\.?:");

    public KafkaConnection {
        // Errors name the servers, so nothing else may hide in them.
        if (!Stream.of(bootstrapServers.split(",", -1))
                .allMatch(server -> server.strip().matches("(\\w+://)?([\\w.-]+|\\[[\\w:.%]+]):\\d{1,5}"))) {
            throw new IllegalArgumentException("'bootstrapServers' is one or more host:port, with commas between");
        }
        if (EVENT_HUBS.matcher(bootstrapServers).find()) {
            throw new IllegalArgumentException(
                    "'bootstrapServers' is Event Hubs' Kafka endpoint, which gives topics no id. "
                            + "Read the hub with 'eventHubs' instead; producers can go on using Kafka");
        }
        properties.keySet().forEach(KafkaConnection::allowed);
        properties = Map.copyOf(properties);
    }

    /** Returns the name of a client property, if a user may set it. */
    public static String allowed(String name) {
        if (!name.matches("[\\w.-]+")) {
            throw new IllegalArgumentException(
                    "a property's name is like sasl.mechanism, and its value is given apart");
        }
        if (name.equals("bootstrap.servers") || name.equals("bootstrap.controllers")) {
            throw new IllegalArgumentException("'" + name + "' cannot be set. Use 'bootstrapServers'");
        }
        if (name.startsWith("group.")) {
            throw new IllegalArgumentException(
                    "'" + name + "' cannot be set: Silt keeps its offsets in the table and joins no group. Remove it");
        }
        if (FIXED.containsKey(name) || CHANGING_RECORDS.contains(name)) {
            throw new IllegalArgumentException(
                    "'" + name + "' cannot be set: landing each record exactly once depends on it. Remove it");
        }
        return name;
    }

    @Override
    public String toString() {
        return bootstrapServers + " with " + new TreeSet<>(properties.keySet());
    }
}
