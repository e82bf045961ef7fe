package io.silt.internal.query.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.sql.Syntax;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** A part of a query that Silt cannot run on a stream, or that is wrong. The message gives the cause and the remedy. */
public final class Refusal extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    private final long location;

    public Refusal(JsonNode part, String message) {
        this(
                Syntax.nodes(part)
                        .map(node -> node.path("query_location"))
                        .filter(JsonNode::canConvertToInt)
                        .mapToLong(JsonNode::asLong)
                        .findFirst()
                        .orElse(0),
                message);
    }

    /** {@code location} counts the bytes of the query before the part. */
    Refusal(long location, String message) {
        super(message);
        this.location = location;
    }

    /** Runs a check, and turns its failure into a refusal of a part. */
    public static <T> T at(JsonNode part, Supplier<T> check) {
        try {
            return check.get();
        } catch (IllegalArgumentException failure) {
            throw failure instanceof Refusal ? failure : new Refusal(part, String.valueOf(failure.getMessage()));
        }
    }

    /** The part's line in the query, counted from 1. */
    public int line(String query) {
        byte[] bytes = query.getBytes(UTF_8);
        return 1
                + (int) IntStream.range(0, (int) Math.min(location, bytes.length))
                        .filter(i -> bytes[i] == '\n')
                        .count();
    }
}
