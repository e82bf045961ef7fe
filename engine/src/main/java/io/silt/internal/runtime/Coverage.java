package io.silt.internal.runtime;

import static java.util.stream.Collectors.toSet;

import io.silt.internal.execution.IngestRunner;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.execution.TableRunners;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How much of a pipeline's work the deliveries of a trigger bring about, and what is left for the timer. */
record Coverage(TableRunners runners, SourceSpec.@Nullable FromEventHubs triggered) {
    /** The tables that the trigger delivers to. */
    List<IngestRunner> delivered() {
        return triggered == null ? List.of() : runners.deliveredTo(triggered.name());
    }

    /** Whether a table without a schedule has a source that has to be asked for news. */
    boolean pollsSources() {
        List<IngestRunner> delivered = delivered();
        return unscheduled()
                .anyMatch(runner ->
                        runner instanceof IngestRunner hub ? !delivered.contains(hub) : readsFromOutside(runner));
    }

    private boolean readsFromOutside(TableRunner runner) {
        Set<String> own = runners.all().stream()
                .filter(other -> !other.ownership().wasOnSpark())
                .map(TableRunner::name)
                .collect(toSet());
        return !runner.definition().spec().from().files().isEmpty()
                || runner.definition().streams().values().stream().anyMatch(input -> !own.contains(input.writtenBy()));
    }

    /** Whether a table without a schedule has windows that close by the clock. */
    boolean waitsForClock() {
        return unscheduled().anyMatch(TableRunner::waitsForClock);
    }

    /** Whether another delivery is sure to come. */
    boolean awaitsDelivery() {
        return delivered().stream().anyMatch(runner -> runner.ingestor().awaitsDelivery());
    }

    /** How far the trigger's hub is read, by partition; empty unless all its tables agree, and hold no row back. */
    Optional<Map<String, Long>> offsets() {
        List<Optional<Map<String, Long>>> each = delivered().stream()
                .map(runner -> runner.ingestor().releasedOffsets())
                .distinct()
                .toList();
        return each.isEmpty() ? Optional.of(Map.of()) : each.get(0).filter(offsets -> each.size() == 1);
    }

    private Stream<TableRunner> unscheduled() {
        return runners.all().stream()
                .filter(runner -> runner.trigger() == TriggerSpec.Simple.DEFAULT
                        && !runner.ownership().wasOnSpark());
    }
}
