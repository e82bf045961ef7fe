package io.silt.bench.bill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.Freshness;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Database;
import io.silt.internal.sql.Session;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.azure.BlobAccounts;
import io.silt.internal.util.Json;
import io.silt.internal.util.Micros;
import io.silt.internal.util.Threads;
import io.silt.testkit.Azurite;
import io.silt.testkit.FixtureHub;
import io.silt.testkit.FunctionsHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The staged app with a hub and a lake. {@code ingest} has core 0, and {@code tick} shares core 1 with the servers. */
final class Deployment implements AutoCloseable {
    // Longer than the pipeline's watermark, so that the state has its lasting size when it is measured.
    private static final Duration HISTORY = Duration.ofMinutes(12);
    private static final int MOST_BACKLOG_EVENTS = 720_000;
    private static final Duration TICK = Duration.ofMinutes(1);
    private static final int TICKS_AN_HOUR = 60;
    private static final int SILENT_TICKS = 10;
    private static final Pattern SILVER_COMMIT = Pattern.compile("PUT .*silver\\S+_delta_log(?:/|%2F)(\\d{20})\\.json");

    /** {@code freshnessSeconds} is the time within which nine in ten events were in Silver. */
    record Month(Cost ingest, Cost warmTicks, Cost coldTicks, double hostStorage, double freshnessSeconds) {}

    private final Bill.Load load;
    private final Path folder;
    private final JsonNode trigger;
    private final FixtureHub hub;
    private final Map<String, String> settings;
    private final Location lake;
    private final Map<Long, Instant> silverCommits = new ConcurrentHashMap<>();
    private final Instance ingest;
    private final Instance warm;
    private final List<Cost> warmTicks = new ArrayList<>();
    private final List<Cost> coldTicks = new ArrayList<>();

    Deployment(Bill.Load load, Path folder) throws IOException {
        this.load = load;
        this.folder = folder;
        this.trigger = Json.parse(Files.readString(FunctionsHost.APP.resolve("host.json")))
                .at("/extensions/eventHubs");
        this.hub = new FixtureHub("telemetry", load.partitions());
        String storage = Azurite.shared().newContainerUrl();
        this.settings = Map.of(
                BlobAccounts.CONNECTION_STRING,
                Azurite.shared().connectionString(),
                "SILT_STORAGE",
                storage,
                "EVENT_HUB_NAME",
                "telemetry",
                "EventHub",
                hub.connectionString(),
                Freshness.SETTING,
                String.valueOf(load.freshness().toSeconds()));
        this.lake = Environment.of(new Settings(settings)).storage().resolve(storage, folder);
        this.ingest = instance(0);
        this.warm = instance(1);
    }

    private Instance instance(int core) {
        return new Instance(core, settings, folder, request -> {
            Matcher commit = SILVER_COMMIT.matcher(request);
            if (commit.find()) {
                silverCommits.putIfAbsent(Long.parseLong(commit.group(1)), Instant.now());
            }
        });
    }

    Month measure(Duration duration) {
        Traffic.Batching batching = new Traffic.Batching(
                trigger.path("minEventBatchSize").asInt(),
                trigger.path("maxEventBatchSize").asInt(),
                load.freshness());
        // A busy hub sends most of its history live, which is quicker than catching up on it.
        Duration backlog = Duration.ofSeconds(
                Math.min(HISTORY.toSeconds(), Math.round(MOST_BACKLOG_EVENTS / load.eventsASecond())));
        Instant settled = Instant.now().plus(HISTORY).minus(backlog);
        try (Traffic traffic = new Traffic(hub, load, backlog, batching, ingest)) {
            warm.tick();
            while (!traffic.hasCaughtUp() || Instant.now().isBefore(settled)) {
                Threads.sleep(Duration.ofSeconds(1));
            }
            if (!load.silent()) {
                return measureTraffic(duration);
            }
        }
        return measureSilence();
    }

    private Month measureTraffic(Duration duration) {
        // The partitions get into step meanwhile.
        Threads.sleep(load.freshness().plusSeconds(20));
        warm.tick();
        Instant start = Instant.now();
        ingest.meter().take();
        for (Instant next = start.plus(TICK); !next.isAfter(start.plus(duration)); next = next.plus(TICK)) {
            tickWarmAndCold(() -> {});
            Threads.sleep(Duration.between(Instant.now(), next));
        }
        Meter.Usage usage = ingest.meter().take();
        Instant end = Instant.now();
        System.err.println(load + ": " + usage);
        double scale =
                (double) Cost.MONTH.toMillis() / Duration.between(start, end).toMillis();
        double checkpoints = scale
                * usage.executions()
                / trigger.path("batchCheckpointFrequency").asInt();
        return month(
                Cost.of(usage).times(scale),
                Cost.hostStorage(load.partitions(), true, checkpoints),
                ninthDecileOfAge(start, end));
    }

    /** Nothing else happens, so the heartbeats are dated back in place of each minute's wait. */
    private Month measureSilence() {
        ageHeartbeats(Duration.ofMinutes(5));
        warm.tick();
        // Each kind of instance gets whole turns of the checks that not every tick makes.
        IntStream.range(0, SILENT_TICKS).forEach(minute -> {
            ageHeartbeats(TICK);
            warmTicks.add(Cost.of(warm.tick()));
        });
        IntStream.range(0, SILENT_TICKS).forEach(minute -> {
            ageHeartbeats(TICK);
            coldTicks.add(coldTick());
        });
        return month(Cost.NONE, Cost.hostStorage(load.partitions(), false, 0), Double.NaN);
    }

    private void tickWarmAndCold(Runnable beforeEach) {
        beforeEach.run();
        warmTicks.add(Cost.of(warm.tick()));
        beforeEach.run();
        coldTicks.add(coldTick());
    }

    private Cost coldTick() {
        try (Instance cold = instance(1)) {
            Meter.Usage usage = cold.tick();
            System.err.println("A cold tick: " + usage);
            return Cost.of(usage);
        }
    }

    /** Adds the tick in each hour that runs all tables. */
    private Month month(Cost deliveries, double hostStorage, double freshness) {
        tickWarmAndCold(() -> ageHeartbeats(Duration.ofHours(1)));
        return new Month(deliveries, monthOf(warmTicks), monthOf(coldTicks), hostStorage, freshness);
    }

    private static Cost monthOf(List<Cost> ticks) {
        int ordinary = ticks.size() - 1;
        return ticks.stream()
                .limit(ordinary)
                .reduce(Cost.NONE, Cost::plus)
                .times((TICKS_AN_HOUR - 1.0) / ordinary)
                .plus(ticks.get(ordinary))
                .times((double) Cost.MONTH.toHours());
    }

    private void ageHeartbeats(Duration age) {
        for (String name : List.of("last-pass.json", "last-tick.json")) {
            Location file = lake.child("_checkpoints/bronze/events").child(name);
            file.read().map(content -> Json.read(content, ObjectNode.class)).ifPresent(heartbeat -> {
                Stream.of("time", "next", "checked")
                        .filter(heartbeat::has)
                        .forEach(
                                time -> heartbeat.put(time, heartbeat.path(time).asLong() - Micros.of(age)));
                file.write(Json.write(heartbeat).getBytes(UTF_8));
            });
        }
    }

    /** Over the rows that Silver got between two times. An event's time is when it was sent. */
    private double ninthDecileOfAge(Instant start, Instant end) {
        try (Database database = new Database("2GB");
                Session session = database.newSession()) {
            DeltaTable silver = new DeltaTable(lake.child("silver/readings"), database, Clock.systemUTC());
            silver.log().update();
            String ages = silverCommits.entrySet().stream()
                    .filter(commit -> commit.getValue().isAfter(start)
                            && commit.getValue().isBefore(end))
                    .map(commit -> "SELECT %s - epoch_ms(eventTime) AS age FROM (%s)"
                            .formatted(
                                    commit.getValue().toEpochMilli(),
                                    silver.read(
                                            session,
                                            Schema.of("eventTime: timestamp"),
                                            silver.log()
                                                    .commitAt(commit.getKey())
                                                    .newData())))
                    .collect(joining(" UNION ALL "));
            return session.number("SELECT quantile_disc(age, 0.9) FROM (" + ages + ")")
                            .orElseThrow()
                    / 1e3;
        }
    }

    @Override
    public void close() {
        try (hub;
                ingest) {
            warm.close();
        }
    }
}
