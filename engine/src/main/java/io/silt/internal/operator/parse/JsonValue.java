package io.silt.internal.operator.parse;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import io.silt.internal.format.JsonSplitter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** A parsed JSON value that keeps its exact text, so that no digit of a number is lost on the way. */
record JsonValue(
        JsonToken kind, String source, int start, int end, String scalar, List<Map.Entry<String, JsonValue>> members) {

    /** Jackson's limit on nesting. */
    static final int MAX_DEPTH = StreamReadConstraints.DEFAULT_MAX_DEPTH;

    /** The most values of one event, which bounds the memory of their trees. */
    static final int MAX_VALUES = 1_000_000;

    /** Parses the values that follow one another in a text, and counts them with all their parts. */
    static List<JsonValue> parseAll(String text, AtomicInteger count) throws IOException {
        List<JsonValue> values = new ArrayList<>();
        try (JsonParser parser = JsonSplitter.LENIENT.createParser(text.toCharArray())) {
            while (parser.nextToken() != null) {
                values.add(parse(parser, text, count));
            }
        }
        return values;
    }

    private static JsonValue parse(JsonParser parser, String text, AtomicInteger count) throws IOException {
        if (count.incrementAndGet() > MAX_VALUES) {
            throw new StreamConstraintsException("The event has over " + MAX_VALUES + " values");
        }
        JsonToken kind = parser.currentToken();
        int start = (int) parser.currentTokenLocation().getCharOffset();
        if (kind.isScalarValue()) {
            String scalar = parser.getText();
            int end = kind == JsonToken.VALUE_STRING
                    ? (int) parser.currentLocation().getCharOffset()
                    : start + scalar.length();
            return new JsonValue(kind, text, start, end, scalar, List.of());
        }
        List<Map.Entry<String, JsonValue>> members = new ArrayList<>();
        while (!parser.nextToken().isStructEnd()) {
            String name = "";
            if (kind == JsonToken.START_OBJECT) {
                name = parser.currentName();
                parser.nextToken();
            }
            members.add(Map.entry(name, parse(parser, text, count)));
        }
        return new JsonValue(kind, text, start, (int) parser.currentLocation().getCharOffset(), "", members);
    }

    /** The value as it was written. */
    String text() {
        return source.substring(start, end);
    }

    boolean isObject() {
        return kind == JsonToken.START_OBJECT;
    }

    boolean isArray() {
        return kind == JsonToken.START_ARRAY;
    }

    boolean isString() {
        return kind == JsonToken.VALUE_STRING;
    }

    boolean isNull() {
        return kind == JsonToken.VALUE_NULL;
    }

    List<JsonValue> elements() {
        return members.stream().map(Map.Entry::getValue).toList();
    }

    /** The index of the first member of this name, or else of the first that differs only in case; or -1. */
    int indexOf(String name) {
        int ignoringCase = -1;
        for (int i = 0; i < members.size(); i++) {
            String key = members.get(i).getKey();
            if (key.equals(name)) {
                return i;
            }
            if (ignoringCase < 0 && key.equalsIgnoreCase(name)) {
                ignoringCase = i;
            }
        }
        return ignoringCase;
    }
}
