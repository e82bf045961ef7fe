package io.silt.internal.pipeline.step;

import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One SELECT over {@code input} and further streams.
 *
 * @param streams by the name that the query has for each, in lower case
 * @param forgetAfter the silence after which a key's history is dropped; null for never
 * @param oneOff whether its input is finished, so that it may be any query
 */
public record QuerySpec(
        String sql,
        Map<String, SideStream> streams,
        @Nullable Duration forgetAfter,
        boolean oneOff) implements StatefulStep {
    public static final String KEY = "query";

    /** The query's name for the table's {@code from}. */
    public static final String INPUT = "input";

    public QuerySpec {
        streams = Collections.unmodifiableMap(new TreeMap<>(streams));
        if (forgetAfter != null && forgetAfter.isZero()) {
            throw new IllegalArgumentException("it must be longer than zero");
        }
    }

    public QuerySpec(String sql, boolean oneOff) {
        this(sql, Map.of(), null, oneOff);
    }

    public QuerySpec withStream(String name, String table, @Nullable WatermarkSpec watermark) {
        String key = name.toLowerCase(Locale.ROOT);
        if (key.equals(INPUT) || streams.containsKey(key) || !key.matches("[\\p{L}_][\\p{L}\\p{N}_]*")) {
            throw new IllegalArgumentException(
                    "a stream needs a name of its own, of letters, digits and _, and 'input' is the table's 'from'");
        }
        Map<String, SideStream> all = new HashMap<>(streams);
        all.put(key, new SideStream("streams." + key, table, watermark));
        return new QuerySpec(sql, all, forgetAfter, oneOff);
    }

    /** The names of all its streams, {@link #INPUT} included. */
    public Set<String> names() {
        return Stream.concat(Stream.of(INPUT), streams.keySet().stream()).collect(toSet());
    }

    public QuerySpec forgettingAfter(Duration silence) {
        return new QuerySpec(sql, streams, silence, oneOff);
    }

    @Override
    public <T> T accept(Visitor<T> visitor) {
        return visitor.query(this);
    }

    @Override
    public String key() {
        return KEY;
    }

    @Override
    public List<String> expressions() {
        return List.of(sql);
    }

    @Override
    public List<SideStream> sideStreams() {
        return List.copyOf(streams.values());
    }
}
