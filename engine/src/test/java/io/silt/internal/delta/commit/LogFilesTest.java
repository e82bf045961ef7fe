package io.silt.internal.delta.commit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogFilesTest {
    @TempDir
    Path folder;

    private Optional<Long> checkpointNotedBy(String note) {
        Location log = new Location(new LocalStorage(folder), "_delta_log");
        for (long version : new long[] {0, 1, 10}) {
            log.child(LogFiles.checkpointName(version)).write(new byte[1]);
        }
        log.child("_last_checkpoint").write(note.getBytes(UTF_8));
        return new LogFiles(log).notedCheckpoint().map(LogFiles.Segment::checkpoint);
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"version\":10,\"size\":3}\n", "{\"tags\": {\"version\": 1}, \"version\": 10}"})
    void theLastCheckpointIsTheTopLevelVersion(String note) {
        assertThat(checkpointNotedBy(note)).contains(10L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "null", "[]", "{}", "{\"version\":1", "{\"version\":\"x\"}", "{\"version\":-1}"})
    void aDamagedLastCheckpointFileIsIgnored(String note) {
        assertThat(checkpointNotedBy(note)).isEmpty();
    }
}
