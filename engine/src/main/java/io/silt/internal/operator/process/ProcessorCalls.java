package io.silt.internal.operator.process;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.silt.Row;
import io.silt.internal.operator.errors.UserFailures;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.JavaValues;
import io.silt.internal.sql.Session;
import io.silt.internal.util.Json;
import io.silt.internal.util.Micros;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.lang3.ObjectUtils;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/** Makes one batch's calls of a processor, and writes all that they do into a table, for SQL to take from there. */
final class ProcessorCalls implements KeyRun.Listener {
    /** {@code kind} is one of those below, and {@code text} is a packed row or the cause of a failure. */
    static final String COLUMNS =
            "_silt_kind VARCHAR, _silt_key BIGINT, _silt_number BIGINT, _silt_at BIGINT, _silt_text VARCHAR, _silt_next VARCHAR";

    static final String EMITTED = "emitted";
    static final String FAILED = "failed";
    static final String KEPT = "kept";

    private static final long NO_ROW = -1;

    private final Processor processor;
    private final List<String> keys;
    private final Schema input;
    private final DuckDBAppender results;
    private final AtomicReference<Runnable> knownGood;
    private final @Nullable Instant watermark;
    private @Nullable KeyRun run;
    private long key;
    private long number;
    private long emitted;

    /**
     * @param knownGood repeats a call that has worked, in this batch or an earlier one
     * @param watermark null if the input is finished
     */
    ProcessorCalls(
            Processor processor,
            List<String> keys,
            Schema input,
            DuckDBAppender results,
            AtomicReference<Runnable> knownGood,
            @Nullable Instant watermark) {
        this.processor = processor;
        this.keys = keys;
        this.input = input;
        this.results = results;
        this.knownGood = knownGood;
        this.watermark = watermark;
    }

    /** Takes a row with a key and what is stored for it, or one of the rows that follow it. */
    void accept(Row row) {
        Long time = row.get(ProcessOperator.TIME, Long.class);
        if (time != null) {
            number = requireNonNull(row.get(ProcessOperator.NUMBER, Long.class));
            requireNonNull(run).process(select(row, input.names()), Micros.toInstant(time));
            return;
        }
        finishKey();
        key = requireNonNull(row.get(ProcessOperator.KEY, Long.class));
        List<?> timers = requireNonNullElse(row.get(ProcessOperator.TIMERS, List.class), List.of());
        run = new KeyRun(
                processor,
                select(row, keys),
                row.get(ProcessOperator.STATE, Map.class),
                timers.stream().map(timer -> Micros.toInstant((Long) timer)).toList(),
                this);
    }

    private static Row select(Row row, List<String> columns) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        columns.forEach(column -> values.put(column, row.get(column)));
        return Row.of(values);
    }

    void finishKey() {
        KeyRun finished = run;
        if (finished == null) {
            return;
        }
        // Finished input has no watermark to end a timer that keeps setting the next.
        finished.fireUntil(
                watermark != null ? watermark : finished.timers().stream().reduce(Instant.MIN, ObjectUtils::max));
        if (finished.state().isPresent() || !finished.timers().isEmpty()) {
            append(
                    KEPT,
                    NO_ROW,
                    Instant.EPOCH,
                    finished.state().map(ProcessorCalls::pack).orElse(null),
                    finished.timers().stream().map(Micros::of).toList());
        }
    }

    @Override
    public void emitted(Instant time, Row row) {
        append(EMITTED, emitted++, time, pack(row), List.of());
    }

    @Override
    public void worked(Runnable repeat) {
        knownGood.set(repeat);
    }

    @Override
    public void failed(Instant time, @Nullable Row row, Throwable thrown) {
        if (UserFailures.isOfNetwork(thrown)) {
            throw UserFailures.stop("processor " + processor.name(), thrown);
        }
        UserFailures.thrownBy(requireNonNull(knownGood.get())).ifPresent(again -> {
            throw UserFailures.stop("processor " + processor.name(), again);
        });
        String step = "process: " + processor.name() + (row == null ? ", at its timer of " + time + "," : "");
        append(FAILED, row == null ? NO_ROW : number, time, UserFailures.detail(step, thrown), List.of());
    }

    private static String pack(Row row) {
        return Json.write(JavaValues.pack(row.asMap()));
    }

    private void append(String kind, long ordinal, Instant time, @Nullable String text, List<Long> timers) {
        Session.append(
                results,
                row -> row.append(kind)
                        .append(key)
                        .append(ordinal)
                        .append(Micros.of(time))
                        .append(text)
                        .append(timers.toString()));
    }
}
