package io.silt.bench;

import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.util.Threads;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** Delivers small batches of some partitions to one Bronze table, as fast as they are taken, and prints what it did. */
final class Contender {
    static final Duration MEASURED = Duration.ofSeconds(10);
    static final Duration WARM_UP = Duration.ofSeconds(15);

    private static final int BATCH = 10;

    private Contender() {}

    /** The arguments: the pipeline file, the time at which all start to count, and the partitions. */
    public static void main(String[] arguments) {
        Instant start = Instant.parse(arguments[1]);
        CountedStorage.Counts requests = new CountedStorage.Counts();
        AtomicLong deliveries = new AtomicLong();
        PipelineRuntime pipeline = PipelineRuntime.open(
                Path.of(arguments[0]),
                requests.in(Environment.of(new Settings(System.getenv()))),
                Contender.class.getClassLoader());
        for (String partition : arguments[2].split(",", -1)) {
            Workload workload = new Workload();
            Threads.daemon(partition, () -> {
                        while (pipeline.executor().ingest("hub", partition, workload.delivery(BATCH))) {
                            deliveries.incrementAndGet();
                        }
                    })
                    .start();
        }
        Threads.sleep(Duration.between(Instant.now(), start));
        requests.reset();
        deliveries.set(0);
        Threads.sleep(MEASURED);
        System.out.println(deliveries + " " + requests);
    }
}
