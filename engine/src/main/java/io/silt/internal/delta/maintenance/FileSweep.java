package io.silt.internal.delta.maintenance;

import io.silt.internal.storage.Listing;
import io.silt.internal.storage.StoredObject;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Removes files that may go in any order, several at a time. */
final class FileSweep implements Sweep {
    private static final int DELETES_AT_ONCE = 64;

    private final Listing listing;
    private final Function<Listing.Page, List<StoredObject>> garbageIn;
    private final Consumer<List<StoredObject>> remove;
    private List<StoredObject> left = List.of();
    private @Nullable String pageStart;

    FileSweep(
            Listing listing,
            Function<Listing.Page, List<StoredObject>> garbageIn,
            Consumer<List<StoredObject>> remove) {
        this.listing = listing;
        this.garbageIn = garbageIn;
        this.remove = remove;
    }

    @Override
    public boolean step() {
        if (left.isEmpty()) {
            pageStart = listing.cursor();
            left = garbageIn.apply(listing.next(PAGE));
        }
        int count = Math.min(DELETES_AT_ONCE, left.size());
        remove.accept(left.subList(0, count));
        left = List.copyOf(left.subList(count, left.size()));
        return !left.isEmpty() || listing.hasNext();
    }

    @Override
    public @Nullable String cursor() {
        return left.isEmpty() ? listing.cursor() : pageStart;
    }
}
