package io.silt.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.azure.functions.ExecutionContext;
import io.silt.stream.Pipeline;
import io.silt.stream.Silt;
import io.silt.testkit.FixtureHub;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OrderFunctionsTest {
    private static final Instant TIME = Instant.parse("2025-03-01T10:00:00Z");
    private static final Path FILE = Path.of(System.getProperty("silt.root"), "examples/embedded/pipeline.yaml");

    private static final class Invocation implements ExecutionContext {
        @Override
        public Logger getLogger() {
            Logger quiet = Logger.getAnonymousLogger();
            quiet.setUseParentHandlers(false);
            return quiet;
        }

        @Override
        public String getInvocationId() {
            return "1";
        }

        @Override
        public String getFunctionName() {
            return "orders";
        }
    }

    private static byte[] order(long number) {
        return "{\"orderId\": \"o%s\", \"customer\": \"ada\", \"amount\": 5}"
                .formatted(number)
                .getBytes(UTF_8);
    }

    private static void deliver(Pipeline pipeline, long sequenceNumber) {
        new OrderFunctions(pipeline)
                .orders(
                        List.of(order(sequenceNumber)),
                        List.of(sequenceNumber),
                        new String[] {TIME.toString()},
                        "[{}]",
                        "[{}]",
                        "{\"PartitionId\": \"0\"}");
    }

    @Test
    void deliveriesReachSilverOnceAndTheTimerFetchesTheRestForGold(@TempDir Path lake) {
        try (FixtureHub hub = new FixtureHub("orders", 1);
                Pipeline pipeline = Pipeline.builder(FILE)
                        .settings(Map.of("LAKE", lake.toString(), "OrdersHub", hub.connectionString()))
                        .load();
                Silt silt = Silt.open(lake.toString(), Map.of())) {
            for (int number = 0; number < 3; number++) {
                hub.append(0, TIME, order(number));
            }
            deliver(pipeline, 0);
            deliver(pipeline, 1);
            deliver(pipeline, 1);
            assertThat(silt.sql("SELECT orderId FROM silver.orders ORDER BY 1"))
                    .hasToString("[{orderId=o0}, {orderId=o1}]");
            assertThat(silt.sql("FROM bronze.orders")).hasSize(2);

            new OrderFunctions(pipeline).ordersTimer("", new Invocation());

            assertThat(silt.sql("SELECT customer, revenue FROM gold.revenue"))
                    .hasToString("[{customer=ada, revenue=15}]");
        }
    }
}
