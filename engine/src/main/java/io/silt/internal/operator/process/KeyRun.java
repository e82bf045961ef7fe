package io.silt.internal.operator.process;

import static java.util.Objects.requireNonNull;

import io.silt.KeyContext;
import io.silt.Row;
import io.silt.internal.operator.errors.UserFailures;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** Takes one key through its rows and timers in the order of their time. A call that throws leaves it as it was. */
public final class KeyRun implements KeyContext {
    /** Hears what the calls do. */
    public interface Listener {
        void emitted(Instant time, Row row);

        /** A call has worked. Running {@code repeat} makes it again, on a copy of the key as it was. */
        default void worked(Runnable repeat) {}

        /** {@code row} is null for a timer. */
        void failed(Instant time, @Nullable Row row, Throwable thrown);
    }

    // Copying more for each call would take quadratic time.
    private static final int FEW_TIMERS = 8;

    private final Processor processor;
    private final Row key;
    private final Listener listener;
    private final NavigableSet<Instant> timers;
    private final List<Row> emitted = new ArrayList<>();
    private final Deque<Runnable> undo = new ArrayDeque<>();
    private @Nullable Row state;
    private Instant time = Instant.MIN;
    private boolean isTimer;

    public KeyRun(
            Processor processor, Row key, @Nullable Map<?, ?> state, Collection<Instant> timers, Listener listener) {
        this.processor = processor;
        this.key = key;
        this.state = state == null ? null : DeclaredValues.of(state, processor.state());
        this.timers = new TreeSet<>(timers);
        this.listener = listener;
    }

    /** Fires the timers before a row, and then hands the row over. */
    public void process(Row row, Instant rowTime) {
        fireUntil(rowTime.minusNanos(1));
        call(rowTime, row);
    }

    /** Fires the timers up to a time, including those that they set. */
    public void fireUntil(Instant until) {
        while (!timers.isEmpty() && !timers.first().isAfter(until)) {
            call(requireNonNull(timers.pollFirst()), null);
        }
    }

    private void call(Instant now, @Nullable Row row) {
        Row before = state;
        List<Instant> timersBefore = timers.size() <= FEW_TIMERS ? timers() : null;
        Optional<Throwable> thrown = UserFailures.thrownBy(() -> invoke(now, row));
        if (thrown.isPresent()) {
            state = before;
            undo.forEach(Runnable::run);
            listener.failed(now, row, thrown.get());
            return;
        }
        emitted.forEach(each -> listener.emitted(now, each));
        if (timersBefore != null) {
            listener.worked(
                    () -> new KeyRun(processor, key, before == null ? null : before.asMap(), timersBefore, listener)
                            .invoke(now, row));
        }
    }

    private void invoke(Instant now, @Nullable Row row) {
        time = now;
        isTimer = row == null;
        emitted.clear();
        undo.clear();
        if (row == null) {
            processor.code().onTimer(this);
        } else {
            processor.code().onRow(row, this);
        }
    }

    @Override
    public Row key() {
        return key;
    }

    @Override
    public Instant time() {
        return time;
    }

    @Override
    public Optional<Row> state() {
        return Optional.ofNullable(state);
    }

    @Override
    public void setState(Row next) {
        state = DeclaredValues.of(next.asMap(), processor.state());
    }

    @Override
    public void clearState() {
        state = null;
    }

    @Override
    public List<Instant> timers() {
        return List.copyOf(timers);
    }

    @Override
    public void setTimer(Instant wanted) {
        Instant timer = ObjectUtils.max(DeclaredValues.instant(wanted), time);
        if (isTimer && timer.equals(time)) {
            throw new IllegalArgumentException(
                    "a timer can only set a later one, and " + wanted + " is not after " + time);
        }
        if (timers.add(timer)) {
            undo.push(() -> timers.remove(timer));
        }
    }

    @Override
    public void cancelTimer(Instant wanted) {
        Instant timer = wanted.truncatedTo(ChronoUnit.MICROS);
        if (timers.remove(timer)) {
            undo.push(() -> timers.add(timer));
        }
    }

    @Override
    public void emit(Row row) {
        emitted.add(DeclaredValues.of(row.asMap(), processor.output()));
    }
}
