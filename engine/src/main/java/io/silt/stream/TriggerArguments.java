package io.silt.stream;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.SiltException;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.ingest.hub.PropertyJson;
import io.silt.internal.util.Json;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts together the events that the Functions host hands over as parallel arrays. */
final class TriggerArguments {
    // The host adds these to the annotations that the event came with.
    private static final Set<String> ADDED_BY_HOST =
            Set.of("SequenceNumber", "Offset", "OffsetString", "PartitionKey", "EnqueuedTimeUtc");

    private TriggerArguments() {}

    static @Nullable String namespace(String partitionContext) {
        String namespace =
                Json.parse(partitionContext).path("FullyQualifiedNamespace").asText("");
        return namespace.isBlank() ? null : namespace;
    }

    static String partition(String partitionContext) {
        JsonNode id = Json.parse(partitionContext).path("PartitionId");
        if (!id.isValueNode() || id.isNull() || id.asText().isEmpty()) {
            throw new SiltException(
                    "The host did not say which partition the events are from, so they cannot be told from repeats.");
        }
        return id.asText();
    }

    static List<HubEvent> events(
            List<byte[]> bodies,
            List<Long> sequenceNumbers,
            List<String> enqueuedTimes,
            String propertiesJson,
            String systemJson) {
        JsonNode properties = PropertyJson.parse(propertiesJson);
        JsonNode system = PropertyJson.parse(systemJson);
        if (IntStream.of(sequenceNumbers.size(), enqueuedTimes.size(), properties.size(), system.size())
                .anyMatch(size -> size != bodies.size())) {
            throw new SiltException(
                    "The host sent %s bodies, but %s sequence numbers, %s times, %s properties and %s system properties, which cannot be matched up."
                            .formatted(
                                    bodies.size(),
                                    sequenceNumbers.size(),
                                    enqueuedTimes.size(),
                                    properties.size(),
                                    system.size()));
        }
        return IntStream.range(0, bodies.size())
                .mapToObj(i -> new HubEvent(
                        sequenceNumbers.get(i),
                        offset(system.get(i)),
                        instant(enqueuedTimes.get(i)),
                        requireNonNullElse(bodies.get(i), new byte[0]),
                        system.get(i).path("PartitionKey").textValue(),
                        texts(properties.get(i), Set.of()),
                        texts(system.get(i), ADDED_BY_HOST)))
                .toList();
    }

    // Older extensions lack OffsetString, and give -1 for an offset that is not a number.
    private static @Nullable String offset(JsonNode system) {
        return Stream.of("OffsetString", "x-opt-offset", "Offset")
                .filter(system::hasNonNull)
                .map(key -> system.path(key).asText())
                .filter(offset -> !offset.equals("-1"))
                .findFirst()
                .orElse(null);
    }

    // The host's times are UTC, but do not say so. parseBest would throw and catch an exception for each.
    private static Instant instant(String time) {
        TemporalAccessor parsed = DateTimeFormatter.ISO_DATE_TIME.parse(time);
        return parsed.isSupported(ChronoField.OFFSET_SECONDS)
                ? Instant.from(parsed)
                : LocalDateTime.from(parsed).toInstant(ZoneOffset.UTC);
    }

    private static Map<String, @Nullable String> texts(JsonNode object, Set<String> without) {
        Map<String, @Nullable String> texts = new LinkedHashMap<>();
        object.forEachEntry((key, value) -> {
            if (!without.contains(key)) {
                texts.put(key, PropertyJson.text(value));
            }
        });
        return texts;
    }
}
