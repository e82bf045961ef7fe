package io.silt.functions;

import com.microsoft.azure.functions.ExecutionContext;
import com.microsoft.azure.functions.annotation.BindingName;
import com.microsoft.azure.functions.annotation.Cardinality;
import com.microsoft.azure.functions.annotation.EventHubTrigger;
import com.microsoft.azure.functions.annotation.ExponentialBackoffRetry;
import com.microsoft.azure.functions.annotation.FunctionName;
import io.silt.stream.EventHubBatch;
import java.util.List;
import java.util.function.Supplier;

/** Commits a batch of one partition to Bronze, and then runs the tables that follow. */
public final class IngestFunction {
    private final Supplier<App> app;

    public IngestFunction() {
        this(App::shared);
    }

    IngestFunction(Supplier<App> app) {
        this.app = app;
    }

    /**
     * The retries ride out a short fault. They must end, since the host fails some batches before this is called, on
     * every try; it then skips the batch, and the next delivery or tick fetches it from the hub. Bodies are bound as
     * bytes, since as strings the host mangles them and drops the empty ones.
     */
    @FunctionName("ingest")
    @ExponentialBackoffRetry(maxRetryCount = 5, minimumInterval = "00:00:01", maximumInterval = "00:01:00")
    public void ingest(
            @EventHubTrigger(
                            name = "bodies",
                            eventHubName = "%" + App.HUB_NAME + "%",
                            consumerGroup = "%" + App.TRIGGER_GROUP + "%",
                            connection = App.CONNECTION,
                            cardinality = Cardinality.MANY,
                            dataType = "binary")
                    List<byte[]> bodies,
            @BindingName("SequenceNumberArray") List<Long> sequenceNumbers,
            @BindingName("EnqueuedTimeUtcArray") String[] enqueuedTimes,
            @BindingName("PropertiesArray") String properties,
            @BindingName("SystemPropertiesArray") String systemProperties,
            @BindingName("PartitionContext") String partitionContext,
            ExecutionContext context) {
        try (InvocationLog log = new InvocationLog(context)) {
            log.failing(() -> {
                App running = app.get();
                running.pipeline()
                        .ingest(
                                running.hubName(),
                                EventHubBatch.builder()
                                        .bodies(bodies)
                                        .sequenceNumbers(sequenceNumbers)
                                        .enqueuedTimes(enqueuedTimes)
                                        .properties(properties)
                                        .systemProperties(systemProperties)
                                        .partitionContext(partitionContext)
                                        .build());
                return true;
            });
        }
    }
}
