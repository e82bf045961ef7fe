package io.silt.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordFilesTest {
    @TempDir
    Path folder;

    private RecordFiles process() {
        RecordFiles records = new RecordFiles(new Location(new LocalStorage(folder), "checkpoint"));
        records.highest();
        return records;
    }

    private static RecordFiles.Stored record(long number, String writer) {
        return new RecordFiles.Stored(number, (writer + number).getBytes(UTF_8));
    }

    private static void write(RecordFiles records, long first, long last) {
        LongStream.rangeClosed(first, last).forEach(number -> {
            assertThat(records.create(record(number, "true"))).isTrue();
            records.prune();
        });
    }

    private static String highest(RecordFiles records) {
        return new String(records.highest().orElseThrow().content(), UTF_8);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4, 5, 6, 7, 20})
    void aSleeperNeitherMissesRecordsNorAddsOneHoweverFarTheOthersHaveGone(int more) {
        write(process(), 0, 5);
        RecordFiles sleeper = process();
        RecordFiles follower = process();
        assertThat(sleeper.hasMoved()).isFalse();
        write(process(), 6, 5 + more);

        assertThat(sleeper.hasMoved()).isTrue();
        assertThat(sleeper.create(record(6, "void"))).isFalse();
        assertThat(follower.hasMoved()).isTrue();
        assertThat(List.of(sleeper, follower, process()))
                .allSatisfy(records -> assertThat(highest(records)).isEqualTo("true" + (5 + more)));
    }

    @Test
    void aPrunedRecordThatALateRequestBringsBackIsNotTakenForTheHighest() {
        write(process(), 0, 7);
        RecordFiles sleeper = process();
        write(process(), 8, 20);
        sleeper.file(7).write(record(7, "true").content());

        assertThat(sleeper.hasMoved()).isTrue();
        assertThat(highest(sleeper)).isEqualTo("true20");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "{}",
                "{\"anchor\": {\"number\": 8}, \"oldest\": 8}",
                "{\"anchor\": {\"number\": 2}, \"oldest\": -9999999999}"
            })
    void aDamagedHintCostsOnlyAListing(String hint) throws IOException {
        write(process(), 0, 12);
        Files.writeString(folder.resolve("checkpoint/recent-record.json"), hint);

        assertThat(highest(process())).isEqualTo("true12");
    }

    @Test
    void processesThatTakeTurnsAndCrashBeforePruningLeaveNothingBehind() {
        for (long number = 0; number < 30; number++) {
            RecordFiles records = process();
            assertThat(records.create(record(number, "true"))).isTrue();
            if (number % 3 == 2) {
                records.prune();
            }
        }

        assertThat(folder.resolve("checkpoint/records").toFile().list()).hasSize(5);
    }
}
