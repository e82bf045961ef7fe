package io.silt.internal.operator.ordered;

import static io.silt.internal.sql.Sql.commas;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.operator.BatchContext;
import io.silt.internal.operator.OperatorState;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Micros;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The history for frames that count rows or have no start. A key keeps its latest rows as far as a frame reaches. The
 * older ones shrink to {@link Totals} and {@link Witnesses}. A batch writes all of that again for each key that it has.
 */
final class KeyHistory implements History {
    private static final String VERSION = "_silt_version";
    private static final String OLD = "_silt_old";

    /** The column that counts how often a key has been forgotten among the rows at hand. */
    private static final String LIFE = "_silt_life";

    private final OrderedSpec spec;
    private final OrderedSpec.ByEventTime timing;
    private final Totals totals;
    private final Map<WindowCall, String> results = new HashMap<>();
    private final Set<String> witnesses = new LinkedHashSet<>();
    private final String latest;
    private final StateTable history;

    KeyHistory(OrderedSpec spec, OrderedSpec.ByEventTime timing, String noRows) {
        this.spec = spec;
        this.timing = timing;
        String partition = timing.forgetAfter() == null ? spec.partition() : spec.partition(LIFE);
        List<String> order =
                new ArrayList<>(spec.calls().values().iterator().next().order());
        order.add(OrderedOperator.SEQUENCE);
        this.latest = commas(order, KeyHistory::reversed);
        this.totals = new Totals(partition);
        Witnesses deciding = new Witnesses(spec.partition(OLD), String.join(", ", order), latest);
        for (WindowCall call : spec.calls().values()) {
            Optional<String> total = call.frame().isRunning() ? totals.add(call) : Optional.empty();
            results.put(call, total.orElseGet(() -> call.over(partition)));
            if (call.frame().isRunning() && total.isEmpty()) {
                witnesses.add(deciding.of(call));
            }
        }
        this.history = new StateTable(
                "history",
                "SELECT %s, false AS %s%s, 0::BIGINT AS %s, 0::BIGINT AS %s FROM (%s)"
                        .formatted(
                                spec.remembered(),
                                Totals.SUMMED,
                                eachTotal(total -> "NULL::VARCHAR"),
                                VERSION,
                                StateTable.EXPIRES,
                                noRows),
                timing.forgetAfter() != null || timing.lastOfKey() != null,
                rows -> "FROM (%1$s) QUALIFY %2$s = max(%2$s) OVER (%3$s)".formatted(rows, VERSION, spec.partition()));
    }

    private static String reversed(String key) {
        String value = WindowCall.withoutDirection(key);
        String direction = key.substring(value.length());
        return value
                + (direction.contains("DESC") ? " ASC" : " DESC")
                + (direction.contains("FIRST") ? " NULLS LAST" : " NULLS FIRST");
    }

    private String eachTotal(Function<Totals.Total, String> value) {
        return totals.all().stream()
                .map(total -> ", " + value.apply(total) + " AS " + total.column())
                .collect(joining());
    }

    @Override
    public List<OperatorState> state() {
        long silence = timing.forgetAfter() == null ? 0 : Micros.of(timing.forgetAfter());
        return List.of(
                new OperatorState(history, OperatorState.Role.MEMORY, history.expires() ? spec.delay() + silence : 0));
    }

    @Override
    public Optional<String> recall(String due, BatchContext batch) {
        // Totals are stored as text, since Parquet would round a HUGEINT.
        return Optional.of("SELECT %s, %s%s, true AS %s FROM (%s)"
                .formatted(
                        spec.remembered(),
                        Totals.SUMMED,
                        eachTotal(total -> total.column() + "::" + total.type()),
                        PAST,
                        history.fold().apply(spec.withKeysOf(batch.state().rows(history), due))));
    }

    /** Gives each row its key's totals. A silence is found between rows, so it does not matter when the state expired. */
    @Override
    public String prepare(String rows) {
        String lives = "SELECT *, 0 AS %s FROM (%s)".formatted(LIFE, rows);
        if (timing.forgetAfter() != null) {
            lives = Sql.template(
                    """
                    SELECT *, count(*) FILTER (NOT ${past} AND _silt_silence >= ${limit}) OVER (${partition} ORDER BY ${time}) AS ${life}
                    FROM (SELECT *, ${time} - lag(${time}) OVER (${partition} ORDER BY ${time}) AS _silt_silence FROM (${rows}))""",
                    Map.of(
                            "past",
                            PAST,
                            "limit",
                            Micros.of(timing.forgetAfter()),
                            "partition",
                            spec.partition(),
                            "time",
                            OrderedSpec.TIME,
                            "life",
                            LIFE,
                            "rows",
                            rows));
        }
        return "SELECT * REPLACE (coalesce(%1$s, false) AS %1$s%2$s) FROM (%3$s)"
                .formatted(
                        Totals.SUMMED,
                        eachTotal(total -> "max(%s) OVER (%s)".formatted(total.column(), spec.partition(LIFE))),
                        lives);
    }

    @Override
    public String result(WindowCall call) {
        return requireNonNull(results.get(call));
    }

    @Override
    public void remember(String rows, BatchContext batch) {
        String alive = timing.forgetAfter() == null
                ? prepare(rows)
                : "FROM (%1$s) QUALIFY %2$s = max(%2$s) OVER (%3$s)".formatted(prepare(rows), LIFE, spec.partition());
        String aged = "SELECT *, %s OR (%s) AS %s FROM (%s)".formatted(Totals.SUMMED, isOld(batch), OLD, alive);
        String judged = "SELECT *%s, max(%s) OVER (%s) AS _silt_last, %s AS _silt_kept FROM (%s)"
                .formatted(
                        totals.all().stream()
                                .map(total -> ", " + withOldRows(total) + " AS " + total.column() + "_now")
                                .collect(joining()),
                        OrderedSpec.TIME,
                        spec.partition(),
                        Stream.concat(Stream.of("NOT " + OLD), witnesses.stream())
                                .collect(joining(" OR ")),
                        aged);
        batch.state()
                .add(
                        history,
                        "SELECT %s, %s AS %s%s, %s::BIGINT AS %s, (%s)::BIGINT AS %s FROM (%s) WHERE _silt_kept"
                                .formatted(
                                        spec.remembered(),
                                        OLD,
                                        Totals.SUMMED,
                                        eachTotal(total -> total.column() + "_now::VARCHAR"),
                                        batch.number(),
                                        VERSION,
                                        expires(),
                                        StateTable.EXPIRES,
                                        judged));
    }

    /** Whether a row is in the frames of all later rows or of none. The latest never is, since it carries the totals. */
    private String isOld(BatchContext batch) {
        // A dense rank counts each time once, so the rows of one time must be summed together.
        boolean keepsPeers =
                spec.calls().values().stream().anyMatch(call -> call.function().contains("dense"));
        return "%s OVER (%s ORDER BY %s) > %s AND %s + %s <= %s"
                .formatted(
                        keepsPeers ? "rank()" : "row_number()",
                        spec.partition(),
                        keepsPeers ? OrderedSpec.TIME + " DESC" : latest,
                        Math.max(1, reach(Frame.Unit.ROWS)),
                        OrderedSpec.TIME,
                        spec.delay() + reach(Frame.Unit.RANGE),
                        batch.newWatermark());
    }

    private long reach(Frame.Unit unit) {
        return spec.calls().values().stream()
                .map(WindowCall::frame)
                .filter(frame -> frame.unit() == unit)
                .mapToLong(Frame::reach)
                .reduce(0, Math::max);
    }

    private String withOldRows(Totals.Total total) {
        return total.value()
                .apply((function, argument) -> "%s(%s%s) FILTER (%s AND %s AND NOT %s) OVER (%s)"
                        .formatted(
                                function,
                                total.call().arguments().distinct() ? "DISTINCT " : "",
                                argument,
                                total.call().filter(),
                                OLD,
                                Totals.SUMMED,
                                spec.partition()));
    }

    private String expires() {
        List<String> lastTimes = new ArrayList<>();
        Optional.ofNullable(timing.lastOfKey()).ifPresent(lastTimes::add);
        Optional.ofNullable(timing.forgetAfter())
                .ifPresent(silence -> lastTimes.add("_silt_last + " + Micros.of(silence)));
        return lastTimes.isEmpty()
                ? String.valueOf(Long.MAX_VALUE)
                : "least(%s) + %s".formatted(String.join(", ", lastTimes), spec.delay());
    }
}
