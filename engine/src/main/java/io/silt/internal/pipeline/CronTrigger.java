package io.silt.internal.pipeline;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import io.silt.internal.util.Clocks;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;

/** A scheduled availableNow. */
public record CronTrigger(ExecutionTime schedule, ZoneId zone) implements TriggerSpec {
    /** Reads Unix's five fields, or the six of Azure Functions, which start with the second. */
    public static CronTrigger parse(String expression, ZoneId zone) {
        CronType dialect = expression.strip().split("\\s+", -1).length == 6 ? CronType.SPRING53 : CronType.UNIX;
        ExecutionTime schedule;
        try {
            schedule = ExecutionTime.forCron(
                    new CronParser(CronDefinitionBuilder.instanceDefinitionFor(dialect)).parse(expression));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "'" + expression + "' is not a cron schedule such as '0 2 * * *': " + e.getMessage(), e);
        }
        if (schedule.nextExecution(Instant.EPOCH.atZone(zone)).isEmpty()) {
            throw new IllegalArgumentException("the schedule '" + expression + "' never fires");
        }
        return new CronTrigger(schedule, zone);
    }

    @Override
    public boolean isDue(Instant last, Instant now) {
        return Clocks.isInFuture(last, now)
                || schedule.nextExecution(last.truncatedTo(ChronoUnit.SECONDS).atZone(zone))
                        .filter(next -> !next.toInstant().isAfter(now))
                        .isPresent();
    }
}
