package io.silt.internal.admin;

import io.silt.SiltException;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.Stage;
import io.silt.internal.execution.Stages;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.plan.Layout;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.storage.StorageException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What a table of the storage would do under a pipeline file. */
public record Assessment(String table, Verdict verdict, String reason) {
    /** The outcomes. Only a rebuild stands in a deployment's way. */
    public enum Verdict {
        NEW,
        CONTINUE,
        REBUILD,
        ORPHANED
    }

    /** Writes nothing. */
    public static List<Assessment> of(Stages stages, Layout layout, List<TableSpec> specs) {
        Map<String, Assessment> all = new LinkedHashMap<>();
        for (Stage stage : stages.all()) {
            Optional<String> rebuiltInput = stage.definition().streams().values().stream()
                    .map(PlannedTable::writtenBy)
                    .filter(input -> Optional.ofNullable(all.get(input))
                            .filter(known -> known.verdict == Verdict.REBUILD)
                            .isPresent())
                    .findFirst();
            Assessment own = of(stage);
            all.put(
                    stage.name(),
                    own.verdict == Verdict.CONTINUE && rebuiltInput.isPresent()
                            ? new Assessment(
                                    stage.name(), Verdict.REBUILD, "It streams from " + rebuiltInput.get() + ".")
                            : own);
        }
        return Stream.concat(
                        all.values().stream(),
                        layout.orphans(specs).stream()
                                .map(
                                        name -> new Assessment(
                                                name,
                                                Verdict.ORPHANED,
                                                "The storage has it, but the file does not, so nothing would write or maintain it.")))
                .toList();
    }

    public static Assessment of(Stage stage) {
        try {
            if (stage.gate().isOnSpark()) {
                return new Assessment(stage.name(), Verdict.CONTINUE, "It runs on Spark.");
            }
            return new Assessment(stage.name(), stage.verifyStored() ? Verdict.CONTINUE : Verdict.NEW, "");
        } catch (StorageException e) {
            throw Failures.in(stage.name(), e);
        } catch (SiltException e) {
            return new Assessment(stage.name(), Verdict.REBUILD, String.valueOf(e.getMessage()));
        }
    }
}
