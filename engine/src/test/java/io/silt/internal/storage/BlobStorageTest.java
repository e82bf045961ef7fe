package io.silt.internal.storage;

import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.storage.azure.BlobAccounts;
import io.silt.testkit.Azurite;
import java.nio.file.Path;
import java.util.Map;

class BlobStorageTest extends StorageContract {
    @Override
    Location newRoot() {
        Azurite azurite = Azurite.shared();
        Settings settings = new Settings(Map.of(BlobAccounts.CONNECTION_STRING, azurite.connectionString()));
        return Environment.of(settings).storage().resolve(azurite.newContainerUrl() + "/lake", Path.of("."));
    }
}
