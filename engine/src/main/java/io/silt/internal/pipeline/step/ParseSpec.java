package io.silt.internal.pipeline.step;

import io.silt.internal.format.csv.DecimalMark;
import io.silt.internal.schema.Schema;
import java.time.ZoneId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How bodies become typed columns.
 *
 * @param records the field of an envelope that holds the rows
 * @param timeZone the zone of timestamps that name none
 * @param decimalMark of numbers in CSV that could have either
 * @param formats by column, for all the timestamps and dates in it
 */
public record ParseSpec(
        Format format,
        DecimalMark decimalMark,
        Schema columns,
        @Nullable String records,
        @Nullable String where,
        ZoneId timeZone,
        @Nullable String timestampFormat,
        Map<String, EpochUnit> formats) {
    /** What the bodies are. */
    public enum Format {
        JSON,
        CSV
    }
}
