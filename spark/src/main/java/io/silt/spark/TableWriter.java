package io.silt.spark;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;

import io.delta.tables.DeltaTable;
import io.silt.SiltException;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.step.AggregationSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.OutputMode;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;

/** Writes a stream to its Delta table under Spark's root. */
record TableWriter(TableOnSpark table, SparkLayout layout) {
    static OutputMode modeOf(TableSpec table) {
        return switch (table.mode()) {
            case APPEND -> OutputMode.Append();
            case UPDATE -> OutputMode.Update();
            case COMPLETE -> OutputMode.Complete();
        };
    }

    static Trigger triggerOf(TriggerSpec trigger) {
        if (trigger instanceof TriggerSpec.Every every) {
            return Trigger.ProcessingTime(every.interval().toMillis());
        }
        return trigger == TriggerSpec.Simple.AVAILABLE_NOW ? Trigger.AvailableNow() : Trigger.ProcessingTime(0);
    }

    /** Creates the table ahead of its rows, since neither a stream nor MERGE can start on a missing one. */
    void createIfAbsent(SparkSession spark) {
        if (!Files.exists(Path.of(path(), "_delta_log"))) {
            spark.createDataFrame(List.<Row>of(), SparkSql.struct(table.schema()))
                    .write()
                    .format("delta")
                    .save(path());
        }
    }

    StreamingQuery start(Dataset<Row> rows, TriggerSpec trigger) {
        TableSpec spec = table.spec();
        DataStreamWriter<Row> writer = rows.writeStream()
                .queryName(spec.name())
                .outputMode(modeOf(spec))
                .trigger(triggerOf(trigger))
                .option("checkpointLocation", layout.checkpoint(spec));
        if (spec.mode() != io.silt.OutputMode.UPDATE) {
            return writer.format("delta").start(path());
        }
        try {
            VoidFunction2<Dataset<Row>, Long> upsert = (batch, number) -> upsert(batch);
            return writer.foreachBatch(upsert).start();
        } catch (TimeoutException e) {
            throw new SiltException(spec.name() + " is still running on Spark. Stop that run first.", e);
        }
    }

    // Delta's sink has no update mode. A batch that is replayed writes the same values again, which is harmless.
    private void upsert(Dataset<Row> batch) {
        batch.persist();
        try {
            if (batch.count() == 0) {
                return;
            }
            Map<String, Column> values = table.schema().names().stream()
                    .map(SparkSql::quote)
                    .collect(toMap(name -> name, name -> col("changed." + name)));
            Column keep = col("changed." + AggregationStep.KEEP);
            DeltaTable.forPath(batch.sparkSession(), path())
                    .as("stored")
                    .merge(batch.as("changed"), sameGroup(table.spec()))
                    .whenMatched(not(keep))
                    .delete()
                    .whenMatched()
                    .update(values)
                    .whenNotMatched(keep)
                    .insert(values)
                    .execute();
        } finally {
            batch.unpersist();
        }
    }

    /** Matches the rows of {@code stored} with those of {@code changed}. */
    static Column sameGroup(TableSpec spec) {
        AggregationSpec aggregation = requireNonNull(spec.steps().aggregation());
        return Stream.concat(
                        aggregation.groupBy().stream(),
                        aggregation.window() == null ? Stream.empty() : Stream.of(AggregationStep.START))
                .map(SparkSql::quote)
                .map(key -> col("stored." + key).eqNullSafe(col("changed." + key)))
                .reduce(lit(true), Column::and);
    }

    private String path() {
        return layout.table(table.spec());
    }
}
