package io.silt.examples;

import static io.silt.stream.Window.window;

import io.silt.stream.Dataset;
import io.silt.stream.Silt;
import io.silt.stream.Trigger;

/** Takes the JSON readings in a folder through Bronze and Silver to five-minute windows. Arguments: the folder, and the lake. */
public final class FleetMonitor {
    private FleetMonitor() {}

    /** The same steps serve the stream and a one-off batch. */
    static Dataset perDevice(Dataset readings) {
        return readings.withWatermark("eventTime", "10 minutes")
                .groupBy(window("eventTime", "5 minutes"), "deviceId")
                .agg("count(*) AS events", "max(score) AS worst");
    }

    public static void main(String[] arguments) {
        try (Silt silt = Silt.open(arguments[1])) {
            writeAvailable(silt.readStream().files(arguments[0]), "bronze.events");
            writeAvailable(
                    silt.readStream()
                            .table("bronze.events")
                            .parseJson("eventId string, deviceId string, eventTime timestamp, temperature double")
                            .transform(new AnomalyScore())
                            .withWatermark("eventTime", "10 minutes")
                            .dropDuplicates("eventId"),
                    "silver.readings");
            writeAvailable(perDevice(silt.readStream().table("silver.readings")), "gold.device_5m");

            silt.sql("SELECT * FROM gold.device_5m ORDER BY worst DESC LIMIT 5").forEach(System.out::println);
        }
    }

    private static void writeAvailable(Dataset rows, String table) {
        rows.writeStream().trigger(Trigger.availableNow()).toTable(table).awaitTermination();
    }
}
