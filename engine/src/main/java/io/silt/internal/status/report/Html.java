package io.silt.internal.status.report;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;

/** Markup. Text gets into it only through {@link #of}, which escapes it. */
record Html(String markup) {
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
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace("'", "&#39;")
                .replaceAll("[\\p{Cc}\\u202A-\\u202E\\u2066-\\u2069&&[^\\n\\r\\t]]", "\uFFFD");
    }
}
