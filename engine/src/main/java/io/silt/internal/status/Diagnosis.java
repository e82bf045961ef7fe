package io.silt.internal.status;

import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.execution.IngestRunner;
import io.silt.internal.execution.TableRunner;
import io.silt.internal.operator.errors.Quarantine;
import io.silt.internal.pipeline.TriggerSpec;
import io.silt.internal.plan.PlannedTable;
import io.silt.internal.status.Inspection.Condition;
import io.silt.internal.util.Micros;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the first reason why a table is empty or stuck, from the most to the least pressing. */
final class Diagnosis {
    /** Less than this is the ordinary wait for the next timer run. */
    static final Duration NOTICEABLE = Duration.ofMinutes(2);

    static final String UNCHECKED = "cannot be checked";

    /** What keeps the tables after one from going on, as a relative clause about that table. */
    record Obstacle(String table, String clause) {}

    record Finding(
            Condition condition,
            @Nullable String why,
            @Nullable Obstacle obstacle) {}

    private final TableRunner runner;
    private final @Nullable IngestRunner hub;
    private final Inspection.Facts facts;
    private final TableStatus status;
    private final Map<String, Obstacle> upstream;

    /**
     * Diagnoses the table of a runner.
     *
     * @param hub the same runner, if the table copies a hub
     * @param upstream the obstacles found so far, by the table that they hold up
     */
    Diagnosis(TableRunner runner, @Nullable IngestRunner hub, Inspection.Facts facts, Map<String, Obstacle> upstream) {
        this.runner = runner;
        this.hub = hub;
        this.facts = facts;
        this.status = facts.status();
        this.upstream = upstream;
    }

    /** {@code waits} is empty for a hub's table, and for a query without a record. */
    Finding find(Optional<WatermarkWaits> waits) {
        Optional<BatchRecord> record = waits.map(WatermarkWaits::record);
        return halted(record)
                .or(this::heldUp)
                .or(this::behind)
                .or(() -> needsPerson(record))
                .or(() -> waits.flatMap(WatermarkWaits::holdingSource).map(this::ofItsPart))
                .or(() -> waits.flatMap(WatermarkWaits::withheldOutput)
                        .map(why -> new Finding(status.rows() == 0 ? Condition.WAITING : Condition.OK, why, null)))
                .orElseGet(() -> status.rows() > 0
                        ? new Finding(Condition.OK, null, null)
                        : empty(record.map(last -> last.history().inputRows()).orElse(0L)));
    }

    private Optional<Finding> halted(Optional<BatchRecord> record) {
        if (facts.paused()) {
            return Optional.of(ofItself(Condition.PAUSED, "is paused"));
        }
        if (status.lastError() != null) {
            return Optional.of(ofItself(Condition.FAILING, "failed on its last run"));
        }
        if (status.error() != null) {
            return Optional.of(new Finding(Condition.FAILING, UNCHECKED, null));
        }
        if (record.filter(last -> last.query().rebuilding()).isPresent()) {
            return Optional.of(ofItself(Condition.WAITING, "is being rebuilt"));
        }
        return status.version() < 0 && record.isEmpty()
                ? heldUp().or(() -> Optional.of(new Finding(Condition.WAITING, "has not run yet", null)))
                : Optional.empty();
    }

    private Optional<Finding> heldUp() {
        PlannedTable.Writer table = runner.definition();
        return Stream.concat(table.streams().values().stream(), table.lookups().stream())
                .flatMap(input -> Optional.ofNullable(upstream.get(input.writtenBy())).stream())
                .findFirst()
                .map(cause -> new Finding(Condition.WAITING, "waits for " + cause.table + ", " + cause.clause, cause));
    }

    private Optional<Finding> behind() {
        if (status.lag().compareTo(NOTICEABLE) < 0) {
            return Optional.empty();
        }
        String lag = StatusText.of(status.lag());
        if (runner.trigger() != TriggerSpec.Simple.DEFAULT) {
            return Optional.of(
                    new Finding(Condition.WAITING, "its input has waited " + lag + " for its trigger", null));
        }
        if (hub != null) {
            return hub.ingestor()
                    .oldestUnread()
                    .map(backlog -> ofItsPart("partition " + backlog.partition() + " is " + lag + " behind"));
        }
        return Optional.of(ofItself(Condition.WAITING, "is " + lag + " behind its input"));
    }

    /** The tables after it go on, so this is no obstacle. */
    private Optional<Finding> needsPerson(Optional<BatchRecord> record) {
        if (!status.warnings().isEmpty()) {
            return Optional.of(new Finding(Condition.WAITING, "leaves out input; see its warning", null));
        }
        return record.map(last -> last.watermarkState().setBackTo())
                .filter(any -> facts.quarantine().counts().containsKey(Quarantine.Reason.LATE.toString()))
                .map(time -> new Finding(
                        Condition.WAITING,
                        "a wrong clock made rows before %s late; silt refresh takes them in"
                                .formatted(Micros.toInstant(time)),
                        null));
    }

    private Finding empty(long inputRows) {
        long rejected = facts.quarantine().total();
        String reasons = " (" + String.join(", ", facts.quarantine().counts().keySet()) + ")";
        String why;
        if (rejected > 0 && rejected >= inputRows) {
            why = (rejected == 1
                            ? "its only row so far was"
                            : "all " + StatusText.count(rejected, "row") + " so far were")
                    + " quarantined" + reasons;
        } else if (inputRows > 0) {
            why = "has read " + StatusText.count(inputRows, "row") + " and kept none"
                    + (rejected > 0 ? "; " + rejected + " went to the quarantine" + reasons : "");
        } else {
            why = facts.batches().isEmpty() || hub == null ? "has had no input yet" : "has no rows left";
        }
        return new Finding(Condition.WAITING, why, null);
    }

    private Finding ofItself(Condition condition, String predicate) {
        return new Finding(condition, predicate, new Obstacle(runner.name(), "which " + predicate));
    }

    private Finding ofItsPart(String statement) {
        return new Finding(Condition.WAITING, "its " + statement, new Obstacle(runner.name(), "whose " + statement));
    }
}
