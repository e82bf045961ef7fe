package io.silt.testing;

import io.silt.KeyContext;
import io.silt.KeyedProcessor;
import io.silt.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Adds up a key's {@code v} until it has been quiet for three minutes. It throws for a negative value, once it has done all else. */
public class QuietTotals implements KeyedProcessor {
    @Override
    public String columns() {
        return "k string, ids array<string>, total long, t timestamp";
    }

    @Override
    public String stateColumns() {
        return "ids array<string>, total long";
    }

    @Override
    public void onRow(Row row, KeyContext context) {
        Row before = context.state().orElse(Row.of(Map.of("ids", List.of(), "total", 0L)));
        long value = row.get("v", Long.class);
        List<Object> ids = new ArrayList<>((List<?>) before.get("ids"));
        ids.add(row.get("id"));
        // An int, which must come back as the declared long whether or not it has been stored.
        context.setState(Row.of(Map.of("ids", ids, "total", (int) (before.get("total", Long.class) + value))));
        context.cancelTimers();
        context.setTimer(context.time().plusSeconds(180));
        if (value < 0) {
            context.emit(context.key());
            throw new IllegalStateException("negative");
        }
    }

    @Override
    public void onTimer(KeyContext context) {
        context.emit(
                context.state().orElseThrow().with("k", context.key().get("k")).with("t", context.time()));
        context.clearState();
    }
}
