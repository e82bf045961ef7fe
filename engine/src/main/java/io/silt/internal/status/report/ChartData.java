package io.silt.internal.status.report;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.checkpoint.BatchHistory;
import io.silt.internal.status.Inspection;
import io.silt.internal.util.Json;
import io.silt.internal.util.Micros;
import java.util.List;

/** The series that the page's script draws: per table, the batches' times in seconds and a value for each chart. */
final class ChartData {
    private ChartData() {}

    static String of(List<Inspection.Table> tables) {
        ArrayNode all = Json.MAPPER.createArrayNode();
        tables.forEach(table ->
                fill(all.addObject().put("name", table.name()), table.facts().batches()));
        return all.toString();
    }

    private static void fill(ObjectNode series, List<BatchHistory.Entry> batches) {
        ArrayNode times = series.putArray("time");
        ArrayNode throughput = series.putArray("throughput");
        ArrayNode duration = series.putArray("duration");
        ArrayNode lag = series.putArray("lag");
        // A batch's rows have gathered since the last one that had any; the first's, over an unknown time.
        long lastRows = Micros.NEVER;
        for (BatchHistory.Entry batch : batches) {
            Long millis = batch.millis();
            Long watermark = batch.watermark();
            double seconds = lastRows == Micros.NEVER || batch.inputRows() == 0
                    ? 0
                    : Math.max((batch.time() - lastRows) / 1e6, millis == null ? 0 : millis / 1e3);
            lastRows = batch.inputRows() > 0 ? batch.time() : lastRows;
            times.add(batch.time() / 1e6);
            throughput.add(seconds > 0 ? Double.valueOf(batch.inputRows() / seconds) : null);
            duration.add(millis == null ? null : Double.valueOf(millis / 1e3));
            lag.add(watermark == null ? null : Double.valueOf((batch.time() - watermark) / 1e6));
        }
    }
}
