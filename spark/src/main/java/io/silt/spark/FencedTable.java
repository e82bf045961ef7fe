package io.silt.spark;

import static java.util.stream.Collectors.toSet;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.input_file_name;

import io.silt.SiltException;
import io.silt.internal.delta.protocol.LogKeys;
import io.silt.internal.plan.TableOutline;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.actions.SetTransaction;
import org.apache.spark.sql.streaming.OutputMode;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Commits to a Delta table for its owner only. The owner is checked inside the transaction, and a change of owner is a
 * change of metadata, which fails every transaction that began before it. Delta's sink and MERGE begin their own, so a
 * check in front of them would leave a gap.
 */
final class FencedTable {
    private static final int MAX_ATTEMPTS = 10;

    private final SparkSession spark;
    private final TableOutline table;
    private final String path;

    FencedTable(SparkSession spark, TableOutline table, String path) {
        this.spark = spark;
        this.table = table;
        this.path = path;
    }

    static Snapshot latest(SparkSession spark, String path) {
        return DeltaLog.forTable(spark, path).update(false, Option.empty(), Option.empty());
    }

    /** Empty for a table without an owner, and for a missing one. */
    static String ownerOf(Snapshot snapshot) {
        return CollectionConverters.asJava(snapshot.metadata().configuration()).getOrDefault(LogKeys.OWNER, "");
    }

    /** Replaces the rows, the columns and the owner in one commit. */
    void takeOver(String from, String owner, Dataset<Row> rows) {
        commit(from, transaction -> {
            List<Action> actions = new ArrayList<>(removals(transaction.filterFiles()));
            transaction.updateMetadata(ownedBy(owner, transaction.metadata()), false);
            actions.addAll(written(transaction, rows));
            // What Silt noted for the table's readers does not hold for Spark's rows.
            actions.add(mark(LogKeys.UNSETTLED, 0));
            actions.add(mark(LogKeys.ARRIVAL, LogKeys.NO_ARRIVAL));
            actions.add(mark(LogKeys.HOLD, LogKeys.NO_HOLD));
            actions.add(mark(LogKeys.WATERMARK, LogKeys.NO_WATERMARK));
            finish(transaction, actions, OutputMode.Complete(), owner, -1);
        });
    }

    /** Writes a batch unless the table has it. In update mode its rows have {@link AggregationStep#KEEP}. */
    void write(String owner, long number, Dataset<Row> batch) {
        commit(owner, transaction -> {
            long published = transaction.txnVersion(LogKeys.batchOf(owner));
            if (published > number) {
                throw new SiltException(
                        "The table holds batch %s, but its checkpoint is at %s. Submit it again with --refresh."
                                .formatted(published, number));
            }
            if (published < number) {
                List<Action> actions = new ArrayList<>(changes(transaction, batch));
                actions.add(mark(LogKeys.batchOf(owner), number));
                finish(transaction, actions, TableWriter.modeOf(table.spec()), owner, number);
            }
        });
    }

    private void commit(String owner, Consumer<OptimisticTransaction> work) {
        for (int attempt = 1; ; attempt++) {
            OptimisticTransaction transaction =
                    DeltaLog.forTable(spark, path).startTransaction(Option.empty(), Option.empty());
            if (!ownerOf(transaction.snapshot()).equals(owner)) {
                throw new SiltException(path + " belongs to another query now, so this one has stopped.");
            }
            try {
                work.accept(transaction);
                return;
            } catch (ConcurrentModificationException e) {
                if (attempt == MAX_ATTEMPTS) {
                    throw new SiltException("Other writers keep changing " + path + ". Try again.", e);
                }
            }
        }
    }

    private static void finish(
            OptimisticTransaction transaction, List<Action> actions, OutputMode mode, String owner, long number) {
        List<Action> all = new ArrayList<>(actions);
        // Silt reads every commit after this mark when it takes the table back, and old ones expire.
        all.add(mark(LogKeys.VERSION, transaction.readVersion() + 1));
        transaction.commit(seq(all), new DeltaOperations.StreamingUpdate(mode, owner, number, Option.empty()));
    }

    private List<Action> changes(OptimisticTransaction transaction, Dataset<Row> batch) {
        return switch (table.spec().mode()) {
            case APPEND -> written(transaction, batch);
            case COMPLETE -> replaced(transaction, transaction.filterFiles(), batch);
            case UPDATE -> upserted(transaction, batch);
        };
    }

    private List<Action> upserted(OptimisticTransaction transaction, Dataset<Row> batch) {
        Column sameGroup = TableWriter.sameGroup(table.spec());
        Seq<AddFile> files = transaction.filterFiles();
        Set<String> names = read(transaction, files)
                .withColumn("_silt_file", input_file_name())
                .as("stored")
                .join(batch.as("changed"), sameGroup, "left_semi")
                .select("_silt_file")
                .distinct()
                .as(Encoders.STRING())
                .collectAsList()
                .stream()
                .map(FencedTable::fileName)
                .collect(toSet());
        Seq<AddFile> touched = seq(CollectionConverters.asJava(files).stream()
                .filter(file -> names.contains(fileName(file.path())))
                .toList());
        if (touched.size() != names.size()) {
            throw new SiltException("Cannot tell which files of " + path + " hold the changed groups: " + names);
        }
        return replaced(
                transaction,
                touched,
                read(transaction, touched)
                        .as("stored")
                        .join(batch.as("changed"), sameGroup, "left_anti")
                        .unionByName(batch.where(col(AggregationStep.KEEP)).drop(AggregationStep.KEEP)));
    }

    private static String fileName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private static Dataset<Row> read(OptimisticTransaction transaction, Seq<AddFile> files) {
        return transaction.deltaLog().createDataFrame(transaction.snapshot(), files, false, Option.empty());
    }

    private static List<Action> replaced(OptimisticTransaction transaction, Seq<AddFile> files, Dataset<Row> rows) {
        List<Action> actions = new ArrayList<>(removals(files));
        actions.addAll(written(transaction, rows));
        return actions;
    }

    private static List<Action> written(OptimisticTransaction transaction, Dataset<Row> rows) {
        return List.copyOf(CollectionConverters.asJava(transaction.writeFiles(rows)));
    }

    private static List<Action> removals(Seq<AddFile> files) {
        return CollectionConverters.asJava(files).stream()
                .<Action>map(AddFile::remove)
                .toList();
    }

    private Metadata ownedBy(String owner, Metadata before) {
        Map<String, String> properties = new HashMap<>(CollectionConverters.asJava(before.configuration()));
        properties.put(LogKeys.OWNER, owner);
        return before.copy(
                before.id(),
                before.name(),
                before.description(),
                before.format(),
                SparkSql.struct(table.schema()).json(),
                seq(List.<String>of()),
                scala.collection.immutable.Map.from(CollectionConverters.asScala(properties)),
                before.createdTime());
    }

    private static Action mark(String id, long value) {
        return new SetTransaction(id, value, Option.empty());
    }

    private static <T> Seq<T> seq(List<T> list) {
        return CollectionConverters.asScala(list).toList();
    }
}
