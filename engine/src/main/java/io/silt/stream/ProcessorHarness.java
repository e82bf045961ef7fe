package io.silt.stream;

import io.silt.KeyedProcessor;
import io.silt.Row;
import io.silt.internal.operator.process.KeyRun;
import io.silt.internal.operator.process.Processor;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link KeyedProcessor} in a unit test, by the same rules as a table and without storage. Whatever the processor
 * throws fails the test, where a table would quarantine the row.
 */
public final class ProcessorHarness {
    private record Timed(Instant time, Row row) {}

    private final Processor processor;
    private final String timeColumn;
    private final List<String> keys;
    private final Map<Row, KeyRun> runs = new LinkedHashMap<>();
    private final List<Timed> waiting = new ArrayList<>();
    private final List<Timed> emitted = new ArrayList<>();
    private Instant watermark = Instant.MIN;

    /** {@code timeColumn} holds each row's event time, as an {@link Instant}. */
    public ProcessorHarness(KeyedProcessor processor, String timeColumn, String key, String... moreKeys) {
        this.processor = Dataset.checked("columns", () -> new Processor(processor));
        this.timeColumn = timeColumn;
        this.keys = Stream.concat(Stream.of(key), Stream.of(moreKeys)).toList();
    }

    /** Adds a row, which waits for the watermark. One that the watermark has passed is an {@link IllegalArgumentException}. */
    public ProcessorHarness add(Row row) {
        Instant time = row.get(timeColumn, Instant.class);
        if (time == null || !time.isAfter(watermark)) {
            throw new IllegalArgumentException("A table would quarantine " + row + ", since its time is null or late.");
        }
        waiting.add(new Timed(time, row));
        return this;
    }

    /** Moves the watermark on, and returns what the processor emits for the rows and timers up to it. */
    public List<Row> advanceTo(Instant time) {
        watermark = ObjectUtils.max(watermark, time);
        List<Timed> due = waiting.stream()
                .filter(row -> !row.time().isAfter(watermark))
                .sorted(Comparator.comparing(Timed::time))
                .toList();
        waiting.removeIf(row -> !row.time().isAfter(watermark));
        emitted.clear();
        due.forEach(row -> runOf(row.row()).process(row.row(), row.time()));
        runs.values().forEach(run -> run.fireUntil(watermark));
        return emitted.stream()
                .sorted(Comparator.comparing(Timed::time))
                .map(Timed::row)
                .toList();
    }

    /** The state of the key that a row has. */
    public Optional<Row> state(Row key) {
        return runOf(key).state();
    }

    /** The timers of the key that a row has, earliest first. */
    public List<Instant> timers(Row key) {
        return runOf(key).timers();
    }

    private KeyRun runOf(Row row) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        keys.forEach(column -> values.put(column, row.get(column)));
        return runs.computeIfAbsent(
                Row.of(values),
                key -> new KeyRun(processor, key, null, List.of(), new KeyRun.Listener() {
                    @Override
                    public void emitted(Instant time, Row output) {
                        emitted.add(new Timed(time, output));
                    }

                    @Override
                    public void failed(Instant time, @Nullable Row input, Throwable thrown) {
                        throw ExceptionUtils.asRuntimeException(thrown);
                    }
                }));
    }
}
