package io.silt.internal.delta.maintenance;

import static java.util.stream.Collectors.toSet;

import io.silt.internal.delta.commit.LogFiles;
import io.silt.internal.delta.log.TransactionLog;
import io.silt.internal.storage.Listing;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StoredObject;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Expires a log from its start, up to an old checkpoint, and lists no further than the first commit that stays.
 *
 * <p>The files go one at a time, oldest first. In any other order, a commit would for a while lack the next. A writer
 * that had stopped there would take it for the end of the log, and commit where nobody reads.
 */
final class LogSweep implements Sweep {
    private final TransactionLog log;
    private final Instant cutoff;
    private final long needed;
    private final Consumer<StoredObject> remove;
    // Old, but not yet known to have an old checkpoint after them.
    private final List<StoredObject> undecided = new ArrayList<>();
    private final Deque<StoredObject> expired = new ArrayDeque<>();
    private Listing listing;
    private @Nullable String resume;
    private @Nullable String pageStart;
    private boolean startIsKnown;
    private boolean reachedKept;

    /** Keeps the files from {@code cutoff} on, and what the versions from {@code needed} on are built from. */
    LogSweep(TransactionLog log, @Nullable String cursor, Instant cutoff, long needed, Consumer<StoredObject> remove) {
        this.log = log;
        this.cutoff = cutoff;
        this.needed = needed;
        this.remove = remove;
        this.listing = log.files().folder().children().from(cursor);
        this.resume = cursor;
        this.startIsKnown = cursor == null;
    }

    @Override
    public boolean step() {
        if (expired.isEmpty()) {
            listPage();
        }
        if (!expired.isEmpty()) {
            remove.accept(expired.element());
            expired.remove();
            resume = expired.isEmpty() ? pageStart : resume;
        }
        return !expired.isEmpty() || (!reachedKept && listing.hasNext());
    }

    private void listPage() {
        pageStart = listing.cursor();
        for (StoredObject file : listing.next(PAGE).objects()) {
            OptionalLong commit = LogFiles.commitVersion(file.name());
            if (commit.isPresent() && !startIsKnown) {
                startIsKnown = true;
                // The cursor may be from a table that has since been dropped or restored.
                if (commit.getAsLong() > 0
                        && log.storedAt(commit.getAsLong() - 1).isPresent()) {
                    undecided.clear();
                    listing = listing.from(null);
                    break;
                }
            }
            boolean old = file.modified().isBefore(cutoff);
            if (commit.isPresent() && (!old || commit.getAsLong() >= needed)) {
                reachedKept = true;
                break;
            }
            if (old && Character.isDigit(file.name().charAt(0))) {
                undecided.add(file);
            }
        }
        if (undecided.isEmpty()) {
            resume = listing.cursor();
        }
        Set<String> keys = log.files().expirable(undecided, needed).stream()
                .map(Location::key)
                .collect(toSet());
        undecided.stream().filter(file -> keys.contains(file.key())).forEach(expired::add);
        undecided.removeIf(file -> keys.contains(file.key()));
    }

    @Override
    public @Nullable String cursor() {
        return resume;
    }
}
