package io.silt.internal.operator.parse;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import io.silt.internal.format.JsonSplitter;
import io.silt.internal.format.TextStreams;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Cuts any event body into records. What is no record is returned as broken, with its bytes. */
final class JsonDecoder implements RecordDecoder {
    private static final int MAX_EXPANDED_BYTES = 32 << 20;

    private final @Nullable String envelopeField;

    JsonDecoder(@Nullable String envelopeField) {
        this.envelopeField = envelopeField;
    }

    @Override
    public List<Part> decode(byte[] body) {
        if (body.length >= JsonSplitter.MAX_BYTES) {
            return List.of(Broken.tooLarge("The event has " + (JsonSplitter.MAX_BYTES >> 20) + " MB or more.", body));
        }
        try (InputStream text = TextStreams.asUtf8(new ByteArrayInputStream(body))) {
            JsonSplitter pieces = new JsonSplitter(text, body.length + 16);
            if (!pieces.hasNext()) {
                return List.of(Broken.malformed("The body is empty.", body));
            }
            AtomicInteger values = new AtomicInteger();
            List<Part> parts = new ArrayList<>();
            for (byte[] piece = pieces.next(); piece != null; piece = pieces.next()) {
                if (piece.length >= JsonSplitter.MAX_BYTES
                        || pieces.offset() > MAX_EXPANDED_BYTES
                        || parts.size() > JsonValue.MAX_VALUES) {
                    return List.of(Broken.tooLarge("The event expands to too much text or too many records.", body));
                }
                parts.addAll(parse(piece, values));
                if (values.get() > JsonValue.MAX_VALUES) {
                    return List.of(rewrap((Broken) parts.get(parts.size() - 1), body));
                }
            }
            // Kept as it came, since binary content would only be chopped up at its line feeds.
            boolean unreadable = !parts.isEmpty() && parts.stream().allMatch(Broken.class::isInstance);
            return unreadable ? List.of(rewrap((Broken) parts.get(0), body)) : parts;
        } catch (IOException e) {
            return List.of(Broken.malformed("The body cannot be unpacked or decoded: " + e.getMessage(), body));
        }
    }

    private static Part rewrap(Broken first, byte[] body) {
        return new Broken(first.reason(), first.detail(), body);
    }

    private List<Part> parse(byte[] piece, AtomicInteger values) {
        try {
            List<Part> parts = new ArrayList<>();
            for (JsonValue value : JsonValue.parseAll(
                    UTF_8.newDecoder().decode(ByteBuffer.wrap(piece)).toString(), values)) {
                for (JsonValue element : value.isArray() ? value.elements() : List.of(value)) {
                    unwrap(element)
                            .forEach(record -> parts.add(
                                    record.isObject()
                                            ? new Whole(record)
                                            : Broken.malformed(
                                                    "A JSON object was expected.",
                                                    record.text().getBytes(UTF_8))));
                }
            }
            return parts;
        } catch (CharacterCodingException e) {
            return List.of(Broken.malformed("The text is not UTF-8 or UTF-16.", piece));
        } catch (StreamConstraintsException e) {
            return List.of(Broken.tooLarge(e.getOriginalMessage().replaceAll(", from `.*`", "") + ".", piece));
        } catch (IOException e) {
            String reason = e instanceof JsonProcessingException json ? json.getOriginalMessage() : e.toString();
            return List.of(Broken.malformed(
                    "Not valid JSON: "
                            + reason.replaceAll("(?s) \\(start marker.*| \\(for \\w+ starting.*|: enable `.*", ""),
                    piece));
        }
    }

    private List<JsonValue> unwrap(JsonValue value) {
        int field = envelopeField == null || !value.isObject() ? -1 : value.indexOf(envelopeField);
        if (field < 0) {
            return List.of(value);
        }
        JsonValue records = value.members().get(field).getValue();
        return records.isArray() ? records.elements() : List.of(records);
    }
}
