package io.silt.bench;

import io.silt.internal.delta.log.TransactionLog;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.PendingCommit;
import io.silt.internal.execution.Environment;
import io.silt.internal.ingest.hub.HubEvent;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.sql.Database;
import io.silt.internal.storage.LocalStorage;
import io.silt.internal.storage.Location;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** Runs small batches through a warm pipeline, and prints each one's milliseconds and storage requests. */
final class SiltBatches {
    static final int BATCH = 1000;

    /** Enough for the state to have its steady size. */
    static final int PRELOAD = 700_000;

    /** What is measured. */
    enum Case {
        /** A file's arrival to the end of Gold's batch. */
        FILES,
        /** A delivery to the end of Gold's batch. */
        TRIGGER,
        /** A delivery to Bronze's commit. */
        BRONZE,
        /** Like {@link #TRIGGER}, with 5 million keys in Silver's state. */
        LARGE_STATE,
        /** Like {@link #TRIGGER}, with 100,000 files in Bronze and in Silver. */
        MANY_FILES
    }

    private SiltBatches() {}

    /** The arguments: a case, a folder, the storage, the number of batches, their size, and the events before them. */
    public static void main(String[] arguments) throws IOException {
        Case measured = Case.valueOf(arguments[0]);
        Path folder = Path.of(arguments[1]);
        int size = Integer.parseInt(arguments[4]);
        Path file = Workload.pipeline(
                folder,
                measured == Case.BRONZE
                        ? Workload.bronze(arguments[2], Workload.HUB)
                        : Workload.layers(
                                arguments[2],
                                measured == Case.FILES ? Workload.FILES : Workload.HUB,
                                measured == Case.LARGE_STATE ? "1 day" : "10 minutes"));
        Workload workload = new Workload();
        CountedStorage.Counts requests = new CountedStorage.Counts();
        try (PipelineRuntime pipeline = PipelineRuntime.open(
                file, requests.in(Environment.of(new Settings(System.getenv()))), SiltBatches.class.getClassLoader())) {
            for (int left = Integer.parseInt(arguments[5]); left > 0; left -= 100_000) {
                batch(measured, workload, Math.min(left, 100_000), folder, pipeline)
                        .run();
            }
            if (measured == Case.MANY_FILES) {
                addFiles(folder.resolve("lake/bronze/events"));
                addFiles(folder.resolve("lake/silver/readings"));
            }
            for (int left = Integer.parseInt(arguments[3]); left > 0; left--) {
                Runnable batch = batch(measured, workload, size, folder, pipeline);
                requests.reset();
                long start = System.nanoTime();
                batch.run();
                System.out.println((System.nanoTime() - start) / 1e6 + " " + requests);
            }
        }
    }

    private static Runnable batch(Case measured, Workload workload, int size, Path folder, PipelineRuntime pipeline)
            throws IOException {
        if (measured == Case.FILES) {
            workload.deliver(folder, size);
            return () -> pipeline.executor().runDue(() -> false);
        }
        List<HubEvent> events = workload.delivery(size);
        return () -> {
            pipeline.executor().ingest("hub", "0", events);
            pipeline.executor().runDownstream(() -> false);
        };
    }

    /** The files are in the log only, as the result of a compaction, so no stream opens them. */
    private static void addFiles(Path table) {
        try (Database database = new Database(null)) {
            TransactionLog log =
                    new TransactionLog(new Location(new LocalStorage(table), ""), database, Clock.systemUTC());
            String stats = log.latest().files().get(0).stats();
            for (int commit = 0; commit < 100; commit++) {
                List<DataFile> files = Stream.generate(() -> new DataFile(
                                "part-" + UUID.randomUUID() + ".parquet", 64 << 20, 0, stats, Map.of(), null, null))
                        .limit(1000)
                        .toList();
                log.commit(snapshot ->
                        Optional.of(new PendingCommit(PendingCommit.Kind.OPTIMIZE, null, files, List.of(), Map.of())));
            }
        }
    }
}
