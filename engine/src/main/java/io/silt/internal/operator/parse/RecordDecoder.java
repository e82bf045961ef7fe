package io.silt.internal.operator.parse;

import io.silt.internal.operator.errors.Quarantine;
import java.util.List;

/** Turns a body of some format into JSON objects, so that one set of typing rules serves every format. */
interface RecordDecoder {
    /** A piece of an event. */
    sealed interface Part {}

    /** A JSON object. */
    record Whole(JsonValue object) implements Part {}

    /** Something else. */
    record Broken(Quarantine.Reason reason, String detail, byte[] content) implements Part {
        static Part malformed(String detail, byte[] content) {
            return new Broken(Quarantine.Reason.MALFORMED, detail, content);
        }

        static Part tooLarge(String detail, byte[] content) {
            return new Broken(Quarantine.Reason.TOO_LARGE, detail, content);
        }
    }

    /** Never fails: what is no record is returned as broken. */
    List<Part> decode(byte[] body);
}
