package io.silt.examples;

import static java.util.Objects.requireNonNull;

import io.silt.KeyContext;
import io.silt.KeyedProcessor;
import io.silt.Row;
import java.time.Duration;
import java.util.Map;

/** Raises an alarm when a door has been open for five minutes, again with twice the wait each time, and says when it closes. */
public final class DoorAlarm implements KeyedProcessor {
    private static final Duration FIRST_WAIT = Duration.ofMinutes(5);

    @Override
    public String columns() {
        return "deviceId string, event string, eventTime timestamp, openSince timestamp";
    }

    @Override
    public String stateColumns() {
        return "openSince timestamp, alarms int";
    }

    @Override
    public void onRow(Row reading, KeyContext context) {
        boolean isOpen = "open".equals(reading.get("door"));
        if (isOpen && context.state().isEmpty()) {
            context.setState(Row.of(Map.of("openSince", context.time(), "alarms", 0)));
            context.setTimer(context.time().plus(FIRST_WAIT));
        } else if (!isOpen) {
            context.state().filter(state -> alarms(state) > 0).ifPresent(state -> emit("closed", state, context));
            context.clearState();
            context.cancelTimers();
        }
    }

    @Override
    public void onTimer(KeyContext context) {
        Row state = context.state().orElseThrow();
        int alarms = alarms(state) + 1;
        emit("alarm", state, context);
        context.setState(state.with("alarms", alarms));
        context.setTimer(context.time().plus(FIRST_WAIT.multipliedBy(1L << alarms)));
    }

    private static int alarms(Row state) {
        return requireNonNull(state.get("alarms", Integer.class));
    }

    private static void emit(String event, Row state, KeyContext context) {
        context.emit(context.key()
                .with("event", event)
                .with("eventTime", context.time())
                .with("openSince", state.get("openSince")));
    }
}
