package io.silt.stream;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.silt.InvalidPipelineException;
import io.silt.SiltException;
import io.silt.internal.execution.Environment;
import io.silt.internal.execution.batch.BatchProgress;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.yaml.PipelineFile;
import io.silt.internal.runtime.CurrentRuntime;
import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.runtime.Shared;
import io.silt.internal.status.Inspection;
import io.silt.internal.status.report.ReportPage;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/**
 * The tables of a pipeline file, run from your own program or function app. Tables run only during a call.
 *
 * <p>Load a pipeline once for the process, and share it: it is thread-safe. In a function app, call it from two
 * functions:
 *
 * <pre>{@code
 * // On each delivery of the Event Hubs trigger:
 * if (pipeline.ingest("telemetry", batch)) {
 *     pipeline.runDownstream(Duration.ofSeconds(30));
 * }
 *
 * // On a timer, every minute:
 * pipeline.runDue(Duration.ofMinutes(8));
 * }</pre>
 *
 * <p>A run starts no batch after its time limit, but finishes the one that it has started, so leave time for that. The
 * next run goes on from there. A table that fails does not keep the others from running: the call throws a {@link
 * SiltException} at its end, and a later call tries that table again.
 *
 * <p>If a table that another engine writes changes its columns, the run that finds this out fails, and the next call
 * loads the file again.
 */
public final class Pipeline implements AutoCloseable {
    private static final String SET_ON_AZURE = "WEBSITE_SITE_NAME";

    private final CurrentRuntime current;
    private final Clock clock;
    private volatile boolean closed;

    private Pipeline(Path file, Environment environment, ClassLoader userCode) {
        this.current = new CurrentRuntime(() -> open(file, environment, userCode));
        this.clock = environment.clock();
        // A mistake in the file is reported now, and not by the first run.
        current.use().close();
    }

    /**
     * Loads a pipeline file with the settings in the process's environment.
     *
     * @see Builder#load
     */
    public static Pipeline load(Path file) {
        return builder(file).load();
    }

    /** Starts loading a pipeline file with other settings, or with a listener. */
    public static Builder builder(Path file) {
        return new Builder(file);
    }

    private static PipelineRuntime open(Path file, Environment environment, ClassLoader userCode) {
        PipelineSpec spec = PipelineFile.read(file, environment.settings(), userCode);
        if (environment.settings().get(SET_ON_AZURE).isPresent()
                && !spec.storage().matches("(abfss?|https?)://.*")) {
            throw spec.origin()
                    .invalid(
                            "storage",
                            "a function app's disk does not last, so the tables would be lost. Give an abfss:// address");
        }
        return new PipelineRuntime(spec, environment);
    }

    /**
     * Commits a trigger's events to each table that reads their event hub directly. Events that a table already has are
     * left out, so a batch may be handed in any number of times. This does not wait for a run on another thread.
     *
     * @param eventHub the hub's name, as in the pipeline file
     * @return whether any event was new
     * @throws SiltException if no table reads the hub, or one could not take the events. Let this fail the invocation,
     *     so that the host's retry policy delivers them again.
     */
    public boolean ingest(String eventHub, EventHubBatch batch) {
        return using(
                runtime -> runtime.executor().ingest(eventHub, batch.namespace(), batch.partition(), batch.events()));
    }

    /**
     * Runs the tables that stream from an event hub's table, directly or not, and have no trigger of their own, until
     * they have nothing to do. Call it after {@link #ingest} to keep them fresh. If another thread is running tables,
     * this returns at once.
     */
    public void runDownstream(Duration timeLimit) {
        try (Shared.Use<PipelineRuntime> runtime = current.use()) {
            runtime.get().executor().runDownstream(after(timeLimit));
        }
    }

    /**
     * Runs, once, each table whose trigger is due, and then the maintenance that is due, such as compaction. This also
     * reads files and Kafka, and fetches the events that a trigger never delivered. Call it about once a minute.
     *
     * @return whether any table had something to do
     */
    public boolean runDue(Duration timeLimit) {
        return using(runtime -> runtime.executor().runDueAndMaintain(after(timeLimit)));
    }

    /**
     * Runs all that the sources hold now through every table, whatever its trigger, and then the maintenance that is
     * due.
     *
     * @return false if the run was stopped first, by the time limit or by {@link #close}
     */
    public boolean runAvailableNow(Duration timeLimit) {
        return using(runtime -> runtime.executor().runAvailableNow(after(timeLimit)));
    }

    /** Where each table stands, each after those that it reads. This writes nothing, and does not wait for a run. */
    public List<TableStatus> status() {
        return using(runtime ->
                runtime.monitor().status().stream().map(TableStatus::new).toList());
    }

    /** The HTML page that {@code silt report} writes. It shows quarantined rows, so guard it as you guard the tables. */
    public String report() {
        return using(runtime -> ReportPage.of(runtime.monitor().inspect(Inspection.Depth.REPORT)));
    }

    /**
     * Frees the pipeline's memory and connections. This does not wait for the runs in progress: they stop after their
     * present batch, and the last one frees them. Other methods throw {@link IllegalStateException} from now on.
     */
    @Override
    public void close() {
        closed = true;
        current.close();
    }

    private <T> T using(Function<PipelineRuntime, T> work) {
        try (Shared.Use<PipelineRuntime> runtime = current.use()) {
            return work.apply(runtime.get());
        }
    }

    private BooleanSupplier after(Duration timeLimit) {
        Instant start = clock.instant();
        return () -> closed || Duration.between(start, clock.instant()).compareTo(timeLimit) > 0;
    }

    /** Says how a pipeline file is loaded. Not thread-safe. */
    public static final class Builder {
        private final Path file;
        private final List<Consumer<StreamingQueryProgress>> listeners = new ArrayList<>();
        private Map<String, String> settings = System.getenv();
        private Clock clock = Clock.systemUTC();
        private ClassLoader classLoader =
                requireNonNullElse(Thread.currentThread().getContextClassLoader(), Pipeline.class.getClassLoader());

        private Builder(Path file) {
            this.file = requireNonNull(file);
        }

        /** Takes connections, {@code SILT_} settings and the file's variables from here, and not from the environment. */
        public Builder settings(Map<String, String> settings) {
            this.settings = Map.copyOf(settings);
            return this;
        }

        /** Finds the classes that the file names, such as transforms. The default is the thread's context class loader. */
        public Builder classLoader(ClassLoader classLoader) {
            this.classLoader = requireNonNull(classLoader);
            return this;
        }

        /** Replaces the system's clock for triggers, time limits and retention, as a test may want to. */
        public Builder clock(Clock clock) {
            this.clock = requireNonNull(clock);
            return this;
        }

        /**
         * Adds a listener that is called after each committed batch. It may be called from several threads at once, and
         * the table waits for it. An exception that it throws is logged, and does not fail the run.
         */
        public Builder onProgress(Consumer<StreamingQueryProgress> listener) {
            listeners.add(requireNonNull(listener));
            return this;
        }

        /**
         * Reads and checks the file. This writes nothing.
         *
         * @throws InvalidPipelineException if the file has a mistake. On Azure, where the setting {@code
         *     WEBSITE_SITE_NAME} is present, a local folder as the storage is one, since an app's disk does not last.
         */
        public Pipeline load() {
            List<Consumer<StreamingQueryProgress>> all = List.copyOf(listeners);
            Environment environment = Environment.of(new Settings(settings))
                    .withClock(clock)
                    .withListener(batch -> all.forEach(listener -> tell(listener, batch)));
            return new Pipeline(file, environment, classLoader);
        }

        private static void tell(Consumer<StreamingQueryProgress> listener, BatchProgress batch) {
            try {
                listener.accept(new StreamingQueryProgress(batch));
            } catch (RuntimeException e) {
                LoggerFactory.getLogger(Pipeline.class).warn("A progress listener failed on {}", batch.table(), e);
            }
        }
    }
}
