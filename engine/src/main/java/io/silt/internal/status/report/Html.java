package io.silt.internal.status.report;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;
import org.apache.commons.text.translate.CharSequenceTranslator;
import org.apache.commons.text.translate.EntityArrays;
import org.apache.commons.text.translate.LookupTranslator;
import org.apache.commons.text.translate.NumericEntityEscaper;

/** Markup. Text gets into it only through {@link #of}, which escapes it. */
record Html(String markup) {
    private static final CharSequenceTranslator ESCAPE =
            new LookupTranslator(EntityArrays.BASIC_ESCAPE).with(NumericEntityEscaper.between('\'', '\''));

    /** Fills each {@code %s} of a constant template. A value is text unless it is {@code Html}. */
    static Html of(String template, Object... values) {
        return new Html(template.formatted(Stream.of(values)
                .map(value -> value instanceof Html html ? html.markup : escape(value.toString()))
                .toArray()));
    }

    static Html all(Stream<Html> parts) {
        return new Html(parts.map(Html::markup).collect(joining("\n")));
    }

    private static String escape(String text) {
        // Control characters, and those that turn the direction of writing, could disguise a value.
        return ESCAPE.translate(text).replaceAll("[\\p{Cc}\\u202A-\\u202E\\u2066-\\u2069&&[^\\n\\r\\t]]", "\uFFFD");
    }
}
