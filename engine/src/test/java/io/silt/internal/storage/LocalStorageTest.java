package io.silt.internal.storage;

import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.Settings;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;

class LocalStorageTest extends StorageContract {
    @TempDir
    Path folder;

    @Override
    Location newRoot() {
        return Environment.of(new Settings(Map.of())).storage().resolve("lake", folder);
    }
}
