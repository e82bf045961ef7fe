package io.silt.internal.execution;

import io.silt.SiltException;
import io.silt.internal.checkpoint.OwnershipFile;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Cooldown;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** Lets a process run a table only if its deployment owns it, and it is not paused. Thread-safe. */
public final class TableOwnership {
    /** The setting with a deployment's name, by default that of the function app. */
    public static final String DEPLOYMENT = "SILT_DEPLOYMENT";

    /** The setting that takes the tables from another deployment. */
    public static final String TAKE_OVER = "SILT_TAKE_OVER";

    private static final Duration MEMORY = Duration.ofSeconds(10);

    private final Location checkpoint;
    private final String deployment;
    private final Clock clock;
    private final LastErrorWriter errors;
    private final Cooldown lastLook = new Cooldown(MEMORY);
    private boolean mayTakeOver;
    private boolean open;
    private boolean onSpark;

    TableOwnership(Location checkpoint, Environment environment) {
        Settings settings = environment.settings();
        this.checkpoint = checkpoint;
        this.deployment = settings.get(DEPLOYMENT)
                .or(() -> settings.get("WEBSITE_SITE_NAME"))
                .orElse(OwnershipFile.LOCAL);
        this.mayTakeOver = settings.get(TAKE_OVER).map(Boolean::parseBoolean).orElse(false);
        this.clock = environment.clock();
        this.errors = new LastErrorWriter(checkpoint, this::requireOwn, environment);
    }

    public LastErrorWriter errors() {
        return errors;
    }

    /** Fails if the table is another deployment's. This writes nothing. */
    public synchronized Optional<OwnershipFile> requireOwn() {
        lastLook.cancel();
        if (deployment.equals(OwnershipFile.SPARK)) {
            throw new SiltException("The deployment name 'spark' is reserved. Set " + DEPLOYMENT + " to another.");
        }
        Optional<OwnershipFile> control = OwnershipFile.read(checkpoint);
        onSpark = control.filter(stored -> stored.deployment().equals(OwnershipFile.SPARK))
                .isPresent();
        control.filter(stored -> !onSpark && isForeign(stored) && !mayTakeOver).ifPresent(stored -> {
            throw new SiltException(
                    ("It belongs to the deployment '%1$s', and this is '%2$s'. If 'storage' is right, set %3$s=%1$s to act for that "
                                    + "deployment, or take its tables away from it with --take-over (%4$s=true).")
                            .formatted(stored.deployment(), deployment, DEPLOYMENT, TAKE_OVER));
        });
        return control;
    }

    private boolean isForeign(OwnershipFile stored) {
        return !Set.of(
                        OwnershipFile.LOCAL,
                        deployment.equals(OwnershipFile.LOCAL) ? OwnershipFile.TAKEN_OVER : deployment)
                .contains(stored.deployment());
    }

    /** Claims the table if need be, and says whether it is to run. */
    public synchronized boolean isOpen() {
        if (lastLook.isOver(clock.instant())) {
            Optional<OwnershipFile> stored = requireOwn();
            if (onSpark) {
                open = false;
                lastLook.start(clock.instant());
                return false;
            }
            boolean paused = stored.map(OwnershipFile::paused).orElse(false);
            boolean keepsTaken = deployment.equals(OwnershipFile.LOCAL)
                    && stored.filter(before -> !before.deployment().equals(OwnershipFile.LOCAL))
                            .isPresent();
            OwnershipFile own = new OwnershipFile(keepsTaken ? OwnershipFile.TAKEN_OVER : deployment, paused);
            if (!stored.equals(Optional.of(own))) {
                own.write(checkpoint);
            }
            mayTakeOver = false;
            open = !paused;
            lastLook.start(clock.instant());
        }
        return open;
    }

    /** Whether Spark runs the table. This asks storage. */
    public boolean isOnSpark() {
        return OwnershipFile.isOnSpark(checkpoint);
    }

    /** Like {@link #isOnSpark}, as of the last look. */
    public synchronized boolean wasOnSpark() {
        return onSpark;
    }

    /** Whether the table was paused at the last look. */
    public synchronized boolean wasPaused() {
        return !open && !onSpark;
    }

    /** Whether a failure is only Spark having taken the table since the last look. */
    public synchronized boolean wasLostToSpark() {
        try {
            boolean lost = isOnSpark();
            if (lost) {
                lastLook.cancel();
            }
            return lost;
        } catch (SiltException unknown) {
            return false;
        }
    }

    public void requireNotOnSpark() {
        if (isOnSpark()) {
            throw new SiltException("It runs on Spark. To take it back, run silt refresh on it with --take-over.");
        }
    }

    public synchronized void requireRebuildable() {
        if (!mayTakeOver) {
            requireNotOnSpark();
        }
    }

    /** Only for a table whose rebuild has started, since Silt cannot go on from Spark's state. */
    public synchronized void takeFromSpark() {
        if (mayTakeOver && isOnSpark()) {
            new OwnershipFile(deployment, false).write(checkpoint);
            lastLook.cancel();
        }
    }

    /** Anybody may do this, and it leaves the owner as it is. */
    public synchronized void setPaused(boolean paused) {
        requireNotOnSpark();
        new OwnershipFile(
                        OwnershipFile.read(checkpoint)
                                .map(OwnershipFile::deployment)
                                .orElse(OwnershipFile.LOCAL),
                        paused)
                .write(checkpoint);
        lastLook.cancel();
    }
}
