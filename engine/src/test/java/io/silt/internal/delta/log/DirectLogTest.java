package io.silt.internal.delta.log;

import io.silt.internal.delta.protocol.Protocol;
import io.silt.internal.pipeline.TableOptions;
import java.util.List;
import java.util.Map;

class DirectLogTest extends LogContract {
    @Override
    Map<String, String> properties() {
        return Map.of(TableOptions.CHANGE_FEED, "true");
    }

    @Override
    Protocol protocol() {
        return new Protocol(1, 4, List.of(), List.of());
    }
}
