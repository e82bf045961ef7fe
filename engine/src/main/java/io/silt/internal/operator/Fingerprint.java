package io.silt.internal.operator;

import static java.util.stream.Collectors.joining;

import io.silt.internal.schema.Column;
import io.silt.internal.sql.Syntax;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Compares what a stored state's meaning depends on with what a query says now. */
public final class Fingerprint {
    /** Starts the name of an aspect that is SQL, in which spacing and the case of keywords do not matter. */
    public static final String SQL = "sql:";

    private Fingerprint() {}

    /** Names and types, whatever their order and case. */
    public static String of(List<Column> columns) {
        return columns.stream()
                .map(column -> column.toString().toLowerCase(Locale.ROOT))
                .sorted()
                .collect(joining(", "));
    }

    /** Says what differs; empty if the state still fits. */
    public static Optional<String> difference(Map<String, String> stored, Map<String, String> now, Syntax syntax) {
        Set<String> aspects = new TreeSet<>(stored.keySet());
        aspects.addAll(now.keySet());
        String changes = aspects.stream()
                .filter(aspect -> !same(aspect, stored.get(aspect), now.get(aspect), syntax))
                .map(aspect -> "%s was %s and is now %s"
                        .formatted(aspect.replace(SQL, ""), show(stored.get(aspect)), show(now.get(aspect))))
                .collect(joining("; "));
        return changes.isEmpty() ? Optional.empty() : Optional.of(changes);
    }

    private static boolean same(String aspect, @Nullable String before, @Nullable String after, Syntax syntax) {
        return before != null
                && after != null
                && (before.equals(after)
                        || (aspect.startsWith(SQL)
                                && syntax.render(syntax.expression(before))
                                        .equals(syntax.render(syntax.expression(after)))));
    }

    private static String show(@Nullable String value) {
        return value == null ? "absent" : "'" + value + "'";
    }
}
