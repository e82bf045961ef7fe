package io.silt.internal.scheduler;

import static java.util.stream.Collectors.toCollection;

import io.silt.SiltException;
import io.silt.internal.execution.Failures;
import io.silt.internal.execution.TableRunner;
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

    private final List<TableRunner> runners;
    private final Predicate<SiltException> endsRun;
    private final BooleanSupplier stop;
    private final Map<TableRunner, Backoff> failing = new HashMap<>();
    // Their trigger has fired, so they do not wait for it again.
    private final Set<TableRunner> interrupted = new HashSet<>();
    private final Backoff startingOver = new Backoff();
    private List<TableRunner> toCatchUp;

    /** {@code endsRun} picks the failures that are thrown instead. */
    LiveRun(List<TableRunner> runners, Predicate<SiltException> endsRun, BooleanSupplier stop) {
        this.runners = runners;
        this.endsRun = endsRun;
        this.stop = stop;
        this.toCatchUp = availableNowWithInputs(runners);
    }

    /** What is available to a table includes what the tables before it have yet to pass on. */
    private static List<TableRunner> availableNowWithInputs(List<TableRunner> all) {
        Set<String> names = all.stream()
                .filter(runner -> runner.trigger() == TriggerSpec.Simple.AVAILABLE_NOW)
                .map(TableRunner::name)
                .collect(toCollection(HashSet::new));
        for (int i = all.size() - 1; i >= 0; i--) {
            PlannedTable.Writer definition = all.get(i).definition();
            if (names.contains(all.get(i).name())) {
                Stream.concat(definition.streams().values().stream(), definition.lookups().stream())
                        .forEach(table -> names.add(table.writtenBy()));
            }
        }
        return all.stream().filter(runner -> names.contains(runner.name())).toList();
    }

    /** Runs what is due, once. Returns whether any table did something. */
    boolean round() {
        if (!toCatchUp.isEmpty() && startingOver.isOver()) {
            catchUp();
        }
        Map<TableRunner, SiltException> failures = new LinkedHashMap<>();
        List<TableRunner> tried = runners.stream()
                .filter(runner -> failing.getOrDefault(runner, new Backoff()).isOver())
                .toList();
        List<TableRunner> due = tried.stream()
                .filter(runner -> interrupted.contains(runner) || Scheduler.fireTrigger(runner, failures))
                .toList();
        TriggerRun run = new TriggerRun(due, TriggerRun.Occasion.TRIGGERED, stop)
                .without(runners.stream()
                        .filter(runner -> !tried.contains(runner))
                        .toList())
                .run();
        failures.putAll(run.failures());
        throwIfFatal(failures);

        tried.forEach(interrupted::remove);
        interrupted.addAll(run.failures().keySet());
        tried.stream().filter(runner -> !failures.containsKey(runner)).forEach(failing::remove);
        failures.forEach((runner, failure) -> warn(
                failure,
                failing.computeIfAbsent(runner, absent -> new Backoff()).fail()));
        return run.progressed();
    }

    private void catchUp() {
        TriggerRun run = new TriggerRun(toCatchUp, TriggerRun.Occasion.ON_DEMAND, stop).run();
        throwIfFatal(run.failures());
        toCatchUp = run.failures().isEmpty()
                ? List.of()
                : availableNowWithInputs(
                        toCatchUp.stream().filter(run::isBehind).toList());
        Duration wait = startingOver.fail();
        run.failures().values().forEach(failure -> warn(failure, wait));
    }

    private void throwIfFatal(Map<TableRunner, SiltException> failures) {
        if (failures.values().stream().anyMatch(endsRun)) {
            Failures.throwAny(failures.values());
        }
    }

    private static void warn(SiltException failure, Duration wait) {
        LOG.warn("{} Silt keeps trying, next in {} s.", failure.getMessage(), wait.toSeconds());
    }
}
