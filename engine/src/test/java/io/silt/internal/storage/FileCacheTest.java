package io.silt.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.testing.WatchedStorage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileCacheTest {
    @Test
    void tinyFilesDoNotPileUp(@TempDir Path folder) {
        Location table =
                new Location(new WatchedStorage(new LocalStorage(folder), (operation, key, call) -> call.run()), "t");
        try (Scratch scratch = new Scratch()) {
            FileCache cache = new FileCache(scratch, 3 * FileCache.LEAST_COPY_BYTES);
            List<Path> copies = new ArrayList<>();
            for (int number = 0; number < 10; number++) {
                Location file = table.child(number + ".parquet");
                file.write(new byte[1]);
                try (FileCache.Pinned copy = cache.pin(file).orElseThrow()) {
                    copies.add(copy.file());
                }
            }
            assertThat(copies).filteredOn(copy -> copy.toFile().exists()).isEqualTo(copies.subList(7, 10));
        }
    }
}
