package io.silt.examples;

import com.microsoft.azure.functions.ExecutionContext;
import com.microsoft.azure.functions.annotation.BindingName;
import com.microsoft.azure.functions.annotation.Cardinality;
import com.microsoft.azure.functions.annotation.EventHubTrigger;
import com.microsoft.azure.functions.annotation.ExponentialBackoffRetry;
import com.microsoft.azure.functions.annotation.FunctionName;
import com.microsoft.azure.functions.annotation.TimerTrigger;
import io.silt.stream.EventHubBatch;
import io.silt.stream.Pipeline;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Two functions to add to a function app of your own. The setting ORDERS_PIPELINE has the pipeline file's full path. */
public final class OrderFunctions {
    private static final String HUB = "orders";

    private static @Nullable Pipeline shared;

    private final Pipeline pipeline;

    /** The host makes an object for each invocation, so they all share one pipeline. */
    public OrderFunctions() {
        this(sharedPipeline());
    }

    OrderFunctions(Pipeline pipeline) {
        this.pipeline = pipeline;
    }

    // Not a static initializer, whose failure would last until the process ends.
    private static synchronized Pipeline sharedPipeline() {
        if (shared == null) {
            shared = Pipeline.builder(Path.of(System.getenv("ORDERS_PIPELINE")))
                    .triggeredBy(HUB)
                    .load();
        }
        return shared;
    }

    /** Commits a delivery, and then runs the tables that follow. */
    @FunctionName("orders")
    @ExponentialBackoffRetry(maxRetryCount = 5, minimumInterval = "00:00:01", maximumInterval = "00:01:00")
    public void orders(
            @EventHubTrigger(
                            name = "bodies",
                            eventHubName = HUB,
                            connection = "OrdersHub",
                            consumerGroup = "orders-trigger",
                            cardinality = Cardinality.MANY,
                            dataType = "binary")
                    List<byte[]> bodies,
            @BindingName("SequenceNumberArray") List<Long> sequenceNumbers,
            @BindingName("EnqueuedTimeUtcArray") String[] enqueuedTimes,
            @BindingName("PropertiesArray") String properties,
            @BindingName("SystemPropertiesArray") String systemProperties,
            @BindingName("PartitionContext") String partitionContext) {
        EventHubBatch batch = EventHubBatch.builder()
                .bodies(bodies)
                .sequenceNumbers(sequenceNumbers)
                .enqueuedTimes(enqueuedTimes)
                .properties(properties)
                .systemProperties(systemProperties)
                .partitionContext(partitionContext)
                .build();
        pipeline.ingest(HUB, batch);
    }

    /** Runs scheduled tables and maintenance, and fetches what the trigger never delivered. */
    @FunctionName("ordersTimer")
    public void ordersTimer(
            @TimerTrigger(name = "timer", schedule = "0 * * * * *") String timer, ExecutionContext context) {
        if (!pipeline.isDue()) {
            return;
        }
        try {
            // Keep this well below the app's functionTimeout.
            pipeline.runDue(Duration.ofMinutes(3));
        } finally {
            pipeline.status().forEach(table -> context.getLogger().info(table.json()));
        }
    }
}
