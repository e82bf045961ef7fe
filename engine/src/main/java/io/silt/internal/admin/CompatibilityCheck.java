package io.silt.internal.admin;

import io.silt.SiltException;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.execution.TableRunners;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.plan.StorageLayout;
import io.silt.internal.storage.StorageException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What a table of the storage would do under a pipeline file. */
public record CompatibilityCheck(String table, Verdict verdict, String reason) {
    /** The outcomes. Only a rebuild stands in a deployment's way. */
    public enum Verdict {
        NEW,
        CONTINUE,
        REBUILD,
        ORPHANED
    }

    /** Writes nothing. */
    public static List<CompatibilityCheck> of(TableRunners runners, StorageLayout layout, List<TableSpec> specs) {
        Map<String, CompatibilityCheck> all = new LinkedHashMap<>();
        for (TableRunner runner : runners.all()) {
            Optional<String> rebuiltInput = runner.definition().streams().values().stream()
                    .map(PlannedTable::writtenBy)
                    .filter(input -> Optional.ofNullable(all.get(input))
                            .filter(known -> known.verdict == Verdict.REBUILD)
                            .isPresent())
                    .findFirst();
            CompatibilityCheck own = of(runner);
            all.put(
                    runner.name(),
                    own.verdict == Verdict.CONTINUE && rebuiltInput.isPresent()
                            ? new CompatibilityCheck(
                                    runner.name(), Verdict.REBUILD, "It streams from " + rebuiltInput.get() + ".")
                            : own);
        }
        return Stream.concat(
                        all.values().stream(),
                        layout.orphans(specs).stream()
                                .map(
                                        name -> new CompatibilityCheck(
                                                name,
                                                Verdict.ORPHANED,
                                                "The storage has it, but the file does not, so nothing would write or maintain it.")))
                .toList();
    }

    public static CompatibilityCheck of(TableRunner runner) {
        try {
            if (runner.ownership().isOnSpark()) {
                return new CompatibilityCheck(runner.name(), Verdict.CONTINUE, "It runs on Spark.");
            }
            return new CompatibilityCheck(runner.name(), runner.verifyStored() ? Verdict.CONTINUE : Verdict.NEW, "");
        } catch (StorageException e) {
            throw Failures.in(runner.name(), e);
        } catch (SiltException e) {
            return new CompatibilityCheck(runner.name(), Verdict.REBUILD, String.valueOf(e.getMessage()));
        }
    }
}
