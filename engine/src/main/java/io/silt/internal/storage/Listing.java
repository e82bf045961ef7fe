package io.silt.internal.storage;

import io.silt.SiltException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A listing that is taken a page at a time, and that another process can resume from its cursor. Not thread-safe. */
public final class Listing {
    private static final Logger LOG = LoggerFactory.getLogger(Listing.class);

    /**
     * What is listed: the keys below a folder that go on with {@code start}.
     *
     * @param start the beginning of a name in the folder, without a slash; empty for all
     * @param deep whether subfolders give their objects, and not just their own keys
     */
    public record Scope(String folder, String start, boolean deep) {
        /** What all the keys begin with. */
        public String prefix() {
            return (folder.isEmpty() ? "" : folder + "/") + start;
        }
    }

    /**
     * A part of a listing.
     *
     * @param folders the keys of the subfolders, unless the listing is deep
     * @param next the cursor of the next page, which means nothing but to the store; null after the last
     */
    public record Page(
            List<StoredObject> objects,
            List<String> folders,
            @Nullable String next) {
        public static final Page EMPTY = new Page(List.of(), List.of(), null);
    }

    /** The store cannot go on from a cursor. */
    public static final class CursorRefused extends SiltException {
        private static final long serialVersionUID = 1L;

        public CursorRefused(String folder, @Nullable Throwable cause) {
            super("Cannot go on with the listing of " + folder + ". Try again.", cause);
        }
    }

    private final Storage storage;
    private final Scope scope;
    private @Nullable String cursor;
    private boolean begun;

    Listing(Storage storage, Scope scope, @Nullable String cursor) {
        this.storage = storage;
        this.scope = scope;
        this.cursor = cursor;
    }

    /** The same listing from a stored cursor. It starts over if that is null, or if the store refuses it. */
    public Listing from(@Nullable String stored) {
        return new Listing(storage, scope, stored);
    }

    public boolean hasNext() {
        return !begun || cursor != null;
    }

    /** Where the next page begins; null at either end. */
    public @Nullable String cursor() {
        return cursor;
    }

    /** The next page, of at most so many names. */
    public Page next(int limit) {
        Page page;
        try {
            page = storage.list(scope, cursor, limit);
        } catch (CursorRefused e) {
            // A store that refused the cursors it has just given would be listed for ever.
            if (begun) {
                throw e;
            }
            LOG.debug("A listing starts over", e);
            page = storage.list(scope, null, limit);
        }
        begun = true;
        cursor = page.next();
        return page;
    }
}
