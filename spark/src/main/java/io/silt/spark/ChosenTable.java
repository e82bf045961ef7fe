package io.silt.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.silt.OutputMode;
import io.silt.SiltException;
import io.silt.internal.checkpoint.OwnershipFile;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.plan.TableOutline;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Json;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One table that Spark runs in the pipeline's own storage. */
final class ChosenTable implements Inputs {
    private static final Logger LOG = LoggerFactory.getLogger(ChosenTable.class);
    private static final String FINGERPRINT = "fingerprint.json";

    private final SparkSession spark;
    private final TableOutline outline;
    private final TableOnSpark table;
    private final Map<String, TableOutline> inputs;

    /** {@code inputs} are the tables that it streams from, by name. */
    ChosenTable(SparkSession spark, TableOutline outline, TableOnSpark table, Map<String, TableOutline> inputs) {
        this.spark = spark;
        this.outline = outline;
        this.table = table;
        this.inputs = inputs;
    }

    String name() {
        return outline.spec().name();
    }

    TriggerSpec trigger() {
        return outline.spec().output().trigger();
    }

    private String path() {
        return outline.location().toString();
    }

    boolean exists() {
        return FencedTable.latest(spark, path()).version() >= 0;
    }

    private String owner() {
        return FencedTable.ownerOf(FencedTable.latest(spark, path()));
    }

    private Location queries() {
        return outline.checkpoint().child("spark");
    }

    @Override
    public Dataset<Row> files(SourceSpec.FromFiles files) {
        throw new IllegalStateException("A chosen table reads tables only");
    }

    @Override
    public Dataset<Row> table(TableOnSpark input) {
        return spark.readStream()
                .format("delta")
                .option("skipChangeCommits", true)
                // Files are in no order of time, so a backlog in several batches would make rows late.
                .option("maxFilesPerTrigger", Integer.MAX_VALUE)
                .load(requireNonNull(inputs.get(input.spec().name())).location().toString());
    }

    /** What the query's state depends on. A source's owner changes when it is rebuilt, which the stream passes over. */
    private byte[] fingerprint() {
        Map<String, String> parts = new TreeMap<>(outline.fingerprint());
        parts.put("columns", outline.schema().toString());
        inputs.forEach((name, input) -> {
            Snapshot now = FencedTable.latest(spark, input.location().toString());
            if (now.version() < 0) {
                throw new SiltException(
                        "%s: Its source %s does not exist yet. Run that first.".formatted(name(), name));
            }
            parts.put("source " + name, now.metadata().id() + "/" + FencedTable.ownerOf(now));
        });
        return Json.write(parts).getBytes(UTF_8);
    }

    /** Fails unless Spark can go on from its checkpoint. */
    void requireResumable(String owner) {
        if (!OwnershipFile.isOnSpark(outline.checkpoint()) || !owner.startsWith(LogKeys.SPARK_OWNER_PREFIX)) {
            throw new SiltException(name() + " belongs to Silt. To move it to Spark, submit it with --refresh.");
        }
        byte[] stored = queries()
                .child(owner)
                .child(FINGERPRINT)
                .read()
                .orElseThrow(() -> new SiltException(
                        name() + ": Its checkpoint on Spark is gone. Submit it again with --refresh."));
        if (!Arrays.equals(stored, fingerprint())) {
            throw new SiltException(
                    name()
                            + ": Its source was rebuilt, or its stored state no longer fits the query. Submit it again with --refresh.");
        }
    }

    void requireResumable() {
        requireResumable(owner());
    }

    void requireRebuildable(boolean force) {
        if (OwnershipFile.read(outline.checkpoint())
                .filter(OwnershipFile::paused)
                .isPresent()) {
            throw new SiltException(name() + " is paused. Resume it first.");
        }
        inputs.forEach((name, input) -> {
            if (!force
                    && exists()
                    && FencedTable.latest(spark, input.location().toString())
                            .transactions()
                            .contains(LogKeys.EXPIRED)) {
                throw new SiltException(
                        "%s: Its source %s expires rows, so a rebuild may lose history. Add --force to rebuild from what is left."
                                .formatted(name(), name));
            }
        });
    }

    /** Builds the table afresh beside the old one, which readers see until one commit replaces it. */
    void rebuild() {
        byte[] fingerprint = fingerprint();
        new OwnershipFile(OwnershipFile.SPARK, false).write(outline.checkpoint());
        String previous = owner();
        String owner = LogKeys.SPARK_OWNER_PREFIX + UUID.randomUUID();
        queries().child(owner).child(FINGERPRINT).write(fingerprint);
        String side = queries().child(owner).child("rebuild").toString();
        new FencedTable(spark, outline, side)
                .takeOver("", owner, spark.createDataFrame(List.<Row>of(), SparkSql.struct(outline.schema())));
        Queries.runTogether(List.of(() -> start(owner, side, TriggerSpec.Simple.AVAILABLE_NOW)), () -> false);
        requireResumable(owner);
        try {
            Path folder = new Path(queries().toString());
            FileSystem files = folder.getFileSystem(spark.sparkContext().hadoopConfiguration());
            // Listed first, since a rebuild that starts after the commit may yet succeed.
            List<Path> obsolete = Arrays.stream(files.listStatus(folder))
                    .map(FileStatus::getPath)
                    .map(query -> query.getName().equals(owner) ? new Path(side) : query)
                    .toList();
            new FencedTable(spark, outline, path())
                    .takeOver(previous, owner, spark.read().format("delta").load(side));
            obsolete.forEach(leftover -> discard(files, leftover));
        } catch (IOException e) {
            throw new SiltException("Cannot list " + queries() + ": " + e.getMessage(), e);
        }
    }

    private static void discard(FileSystem files, Path folder) {
        try {
            files.delete(folder, true);
        } catch (IOException e) {
            LOG.warn("Cannot delete {}, which nothing needs any more", folder, e);
        }
    }

    StreamingQuery start(TriggerSpec trigger) {
        String owner = owner();
        requireResumable(owner);
        return start(owner, path(), trigger);
    }

    private StreamingQuery start(String owner, String target, TriggerSpec trigger) {
        VoidFunction2<Dataset<Row>, Long> write = (batch, number) -> write(owner, target, batch, number);
        try {
            return new Translation(table, this)
                    .rows()
                    .writeStream()
                    .queryName(name())
                    .outputMode(TableWriter.modeOf(outline.spec()))
                    .trigger(TableWriter.triggerOf(trigger))
                    .option(
                            "checkpointLocation",
                            queries().child(owner).child("stream").toString())
                    .foreachBatch(write)
                    .start();
        } catch (TimeoutException e) {
            throw new SiltException(name() + " is still running on Spark. Stop that run first.", e);
        }
    }

    private void write(String owner, String target, Dataset<Row> batch, long number) {
        requireResumable(owner);
        batch.persist();
        try {
            // Counting also stores the state of a batch that the table has already.
            if (batch.count() > 0 || outline.spec().mode() == OutputMode.COMPLETE) {
                new FencedTable(batch.sparkSession(), outline, target).write(owner, number, batch);
            }
        } finally {
            batch.unpersist();
        }
    }
}
