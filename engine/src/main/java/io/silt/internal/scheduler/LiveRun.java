package io.silt.internal.scheduler;

import static java.util.stream.Collectors.toCollection;

import io.silt.SiltException;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.Stage;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.plan.PlannedTable;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rounds of a run that lasts until it is stopped. A table that fails sits some out, while the others go on. */
final class LiveRun {
    private static final Logger LOG = LoggerFactory.getLogger(LiveRun.class);

    private final List<Stage> stages;
    private final Predicate<SiltException> endsRun;
    private final BooleanSupplier stop;
    private final Map<Stage, Backoff> failing = new HashMap<>();
    // Their trigger has fired, so they do not wait for it again.
    private final Set<Stage> interrupted = new HashSet<>();
    private final Backoff startingOver = new Backoff();
    private List<Stage> toCatchUp;

    /** {@code endsRun} picks the failures that are thrown instead. */
    LiveRun(List<Stage> stages, Predicate<SiltException> endsRun, BooleanSupplier stop) {
        this.stages = stages;
        this.endsRun = endsRun;
        this.stop = stop;
        this.toCatchUp = availableNowWithInputs(stages);
    }

    /** What is available to a table includes what the tables before it have yet to pass on. */
    private static List<Stage> availableNowWithInputs(List<Stage> all) {
        Set<String> names = all.stream()
                .filter(stage -> stage.trigger() == TriggerSpec.Simple.AVAILABLE_NOW)
                .map(Stage::name)
                .collect(toCollection(HashSet::new));
        for (int i = all.size() - 1; i >= 0; i--) {
            PlannedTable.Writer definition = all.get(i).definition();
            if (names.contains(all.get(i).name())) {
                Stream.concat(definition.streams().values().stream(), definition.lookups().stream())
                        .forEach(table -> names.add(table.writtenBy()));
            }
        }
        return all.stream().filter(stage -> names.contains(stage.name())).toList();
    }

    /** Runs what is due, once. Returns whether any table did something. */
    boolean round() {
        if (!toCatchUp.isEmpty() && startingOver.isOver()) {
            catchUp();
        }
        Map<Stage, SiltException> failures = new LinkedHashMap<>();
        List<Stage> tried = stages.stream()
                .filter(stage -> failing.getOrDefault(stage, new Backoff()).isOver())
                .toList();
        List<Stage> due = tried.stream()
                .filter(stage -> interrupted.contains(stage) || Scheduler.isDue(stage, failures))
                .toList();
        Drain drain = new Drain(due, Drain.Occasion.TRIGGERED, stop)
                .without(stages.stream().filter(stage -> !tried.contains(stage)).toList())
                .run();
        failures.putAll(drain.failures());
        throwIfFatal(failures);

        tried.forEach(interrupted::remove);
        interrupted.addAll(drain.failures().keySet());
        tried.stream().filter(stage -> !failures.containsKey(stage)).forEach(failing::remove);
        failures.forEach((stage, failure) -> warn(
                failure, failing.computeIfAbsent(stage, absent -> new Backoff()).fail()));
        return drain.progressed();
    }

    private void catchUp() {
        Drain drain = new Drain(toCatchUp, Drain.Occasion.ON_DEMAND, stop).run();
        throwIfFatal(drain.failures());
        toCatchUp = drain.failures().isEmpty()
                ? List.of()
                : availableNowWithInputs(
                        toCatchUp.stream().filter(drain::isBehind).toList());
        Duration wait = startingOver.fail();
        drain.failures().values().forEach(failure -> warn(failure, wait));
    }

    private void throwIfFatal(Map<Stage, SiltException> failures) {
        if (failures.values().stream().anyMatch(endsRun)) {
            Failures.throwAny(failures.values());
        }
    }

    private static void warn(SiltException failure, Duration wait) {
        LOG.warn("{} Silt keeps trying, next in {} s.", failure.getMessage(), wait.toSeconds());
    }
}
