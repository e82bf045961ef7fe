package io.silt.internal.delta.log;

import io.silt.internal.delta.protocol.Protocol;
import java.util.Map;

class StandaloneLogTest extends LogContract {
    @Override
    Map<String, String> properties() {
        return Map.of();
    }

    @Override
    Protocol protocol() {
        return Protocol.BASIC;
    }
}
