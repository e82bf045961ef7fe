package io.silt.functions;

import static java.util.Objects.requireNonNull;

import io.silt.SiltException;
import io.silt.internal.execution.Environment;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.yaml.PipelineFile;
import io.silt.internal.runtime.PipelineRuntime;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BooleanSupplier;

/** The pipeline of this instance. The host makes a function object for each invocation, so they all share this. */
final class App implements AutoCloseable {
    static final String HUB_NAME = "EVENT_HUB_NAME";
    static final String TRIGGER_GROUP = "EVENT_HUB_TRIGGER_GROUP";
    static final String CONNECTION = "EventHub";
    static final String PIPELINE = "SILT_PIPELINE";
    private static final String SET_ON_AZURE = "WEBSITE_SITE_NAME";

    private static final CurrentApp CURRENT = new CurrentApp(() -> {
        LibraryLogs.silence();
        return new App(appFolder(), Environment.of(new Settings(System.getenv())));
    });

    private final Environment environment;
    private final PipelineRuntime pipeline;
    private int users;
    private boolean retired;

    App(Path folder, Environment environment) {
        this.environment = environment;
        Settings settings = environment.settings();
        PipelineSpec spec = PipelineFile.read(
                folder.resolve(settings.get(PIPELINE).orElse("pipeline.yaml")), settings, App.class.getClassLoader());
        if (settings.get(SET_ON_AZURE).isPresent() && !spec.storage().matches("(abfss?|https?)://.*")) {
            throw spec.origin()
                    .invalid(
                            "storage",
                            "a function app's disk does not last, so the tables would be lost. Give an abfss:// address");
        }
        this.pipeline = new PipelineRuntime(spec, environment.withListener(InvocationLog::progress));
    }

    /** This instance's app, for the caller to close. */
    static App shared() {
        return CURRENT.get();
    }

    /** Starts an invocation's use, which {@link #close} ends. */
    synchronized App use() {
        users++;
        return this;
    }

    /** Closes the pipeline once no invocation uses it, so that there is no run to wait for or to break. */
    synchronized void retire() {
        retired = true;
        closeIfUnused();
    }

    @Override
    public synchronized void close() {
        users--;
        closeIfUnused();
    }

    private void closeIfUnused() {
        if (retired && users == 0) {
            pipeline.close();
        }
    }

    // The worker's working directory is not the app's.
    private static Path appFolder() {
        try {
            return requireNonNull(Path.of(App.class
                            .getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .getParent());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    PipelineRuntime pipeline() {
        return pipeline;
    }

    /** The hub that the trigger listens to. */
    String hubName() {
        return environment
                .settings()
                .get(HUB_NAME)
                .orElseThrow(() -> new SiltException("The setting " + HUB_NAME + " is not set."));
    }

    /** Turns true once a time budget is spent. */
    BooleanSupplier after(Duration budget) {
        Instant end = environment.clock().instant().plus(budget);
        return () -> environment.clock().instant().isAfter(end);
    }
}
