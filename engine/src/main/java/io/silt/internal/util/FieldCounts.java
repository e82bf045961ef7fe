package io.silt.internal.util;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;

/** Counts by the name of a field. Ids that serve as field names must not make such a list endless. */
public final class FieldCounts {
    public static final int MAX_FIELDS = 20;

    /** Stands for all fields beyond the limit. */
    public static final String OTHERS = "(others)";

    private FieldCounts() {}

    /** Adds two lists, and keeps the most frequent fields by name. */
    public static Map<String, Long> sum(Map<String, Long> first, Map<String, Long> second) {
        Map<String, Long> sums = new TreeMap<>(first);
        second.forEach((field, count) -> sums.merge(field, count, Long::sum));
        sums.keySet().stream()
                .filter(field -> !field.equals(OTHERS))
                .sorted(Comparator.comparingLong(field -> -sums.getOrDefault(field, 0L)))
                .skip(MAX_FIELDS)
                .toList()
                .forEach(rare -> sums.merge(OTHERS, requireNonNull(sums.remove(rare)), Long::sum));
        return sums;
    }
}
