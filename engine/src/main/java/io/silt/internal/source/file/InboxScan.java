package io.silt.internal.source.file;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.silt.internal.checkpoint.StateTable;
import io.silt.internal.schema.Schema;
import io.silt.internal.source.Source;
import io.silt.internal.storage.Listing;
import io.silt.internal.storage.StoredObject;
import io.silt.internal.util.Micros;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds an inbox's files, with one listing a run.
 *
 * <p>A small inbox is listed at once. A large one takes several batches without rows, so that a run can stop between
 * them and any process can go on: each moves the position's {@link Bookmark}, and adds the unread files to the state.
 * If new files come at the end of a large inbox, later runs list only that, and make a slow round of the rest.
 */
final class InboxScan {
    private static final Schema COLUMNS = Schema.of("name: string, size: long, modified: long");
    private static final StateTable FOUND =
            new StateTable(StateTable.OF_SOURCE + "found", COLUMNS.emptyQuery(), false, rows -> rows);

    // How long a listing that has ended vouches for the inbox.
    private static final Duration SMALL_IS_CURRENT = Duration.ofSeconds(5);
    private static final Duration LARGE_IS_CURRENT = Duration.ofSeconds(30);
    // One that took longer was interrupted, and says little of its first pages.
    private static final long LONGEST_LISTING = Micros.of(Duration.ofMinutes(30));
    private static final long CLOCK_TOLERANCE = Micros.of(Duration.ofSeconds(15));
    private static final Duration ROUND_PAUSE = Duration.ofMinutes(5);
    private static final int TAIL_PAGE = 1000;

    /**
     * What one call has listed.
     *
     * @param to null if the inbox is small, and these are all its files
     */
    record Look(List<StoredObject> files, @Nullable Bookmark to, long time) {}

    private final Inbox inbox;
    private final boolean feedsWatermark;
    private final Clock clock;
    private boolean onDemand;
    private boolean hasListed;
    // This run's last look, for a batch that is tried again, and the id of the position that it followed.
    private @Nullable Look last;
    private String lastFrom = "";

    InboxScan(Inbox inbox, boolean feedsWatermark, Clock clock) {
        this.inbox = inbox;
        this.feedsWatermark = feedsWatermark;
        this.clock = clock;
    }

    void newRun(boolean isOnDemand) {
        onDemand = isOnDemand;
        hasListed = false;
        last = null;
    }

    /** Whether this run is to look from a position, once it has read what was found before. */
    boolean mayLook(FilePosition from) {
        Bookmark mark = from.listing();
        return mark == null
                || mark.phase() == Bookmark.Phase.LISTING
                || (last != null && lastFrom.equals(from.id()))
                || (!hasListed && (onDemand || watches(from) || !isWithin(LARGE_IS_CURRENT, mark.looked())));
    }

    /** What this run lists from a position. */
    Look look(FilePosition from, Source.Context context) {
        if (last == null || !(lastFrom.equals(from.id()) || (from.listing() == null && last.to == null))) {
            Bookmark mark = from.listing();
            if (mark != null && mark.phase() == Bookmark.Phase.LISTING) {
                last = list(mark);
                // A listing that began before the run may have missed files that were there at its start.
                hasListed |= !onDemand;
            } else {
                last = mark != null && watches(from) ? watch(mark, context) : list(Bookmark.start(now()));
                hasListed = true;
            }
            lastFrom = from.id();
        }
        return last;
    }

    /** Like {@link #look} for a small inbox, but lists again if that was a while ago. The run's end stays fixed. */
    Look current(FilePosition from, Source.Context context) {
        Look known = look(from, context);
        return isWithin(SMALL_IS_CURRENT, known.time) ? known : list(Bookmark.start(now()));
    }

    /** Whether a large inbox is known to hold nothing but what has been found. */
    boolean hasFoundAll(FilePosition from, Bookmark mark, Source.Context context) {
        if (watches(from) && mayLook(from)) {
            return !isWorthABatch(from, look(from, context), context);
        }
        return mark.phase() != Bookmark.Phase.LISTING
                && isWithin(LARGE_IS_CURRENT, mark.looked())
                && mark.looked() - mark.started() < LONGEST_LISTING;
    }

    /**
     * A watermark needs whole listings, since the rows of a file that the slow round finds would be late. So does
     * noticing that a file which was set aside has gone.
     */
    private boolean watches(FilePosition from) {
        return from.listing() != null
                && from.listing().phase() == Bookmark.Phase.WATCHING
                && !onDemand
                && !feedsWatermark
                && from.setAside() == null;
    }

    private Look list(Bookmark from) {
        Listing listing = inbox.listing(from.cursor());
        List<StoredObject> files = new ArrayList<>();
        Bookmark mark = from;
        for (int pages = 0; pages < Inbox.PAGES_AT_ONCE && listing.hasNext(); pages++) {
            List<StoredObject> page = inbox.next(listing, Inbox.PAGE);
            files.addAll(page);
            mark = mark.after(page, listing.cursor(), now());
        }
        return new Look(files, from.cursor() == null && !listing.hasNext() ? null : mark, now());
    }

    /** Lists the tail, and now and then a page of the rest. Anything unexpected starts a whole listing. */
    private Look watch(Bookmark mark, Source.Context context) {
        Listing tail = inbox.listing(mark.tail());
        List<StoredObject> files = new ArrayList<>();
        String newTail = mark.tail();
        for (int names = 0; tail.hasNext(); names += TAIL_PAGE) {
            if (names >= Inbox.PAGES_AT_ONCE * Inbox.PAGE) {
                return new Look(List.of(), Bookmark.start(now()), now());
            }
            String pageStart = tail.cursor();
            files.addAll(inbox.next(tail, TAIL_PAGE));
            newTail = tail.hasNext() ? pageStart : newTail;
        }
        if (isWithin(ROUND_PAUSE, mark.started())) {
            return new Look(files, mark.watched(mark.cursor(), newTail, mark.started()), now());
        }
        Listing round = inbox.listing(mark.cursor());
        Set<String> inTail = files.stream().map(StoredObject::key).collect(toSet());
        List<StoredObject> others = inbox.next(round, Inbox.PAGE).stream()
                .filter(file -> !inTail.contains(file.key()))
                .toList();
        boolean shrunk = mark.cursor() == null && !round.hasNext();
        return shrunk || !unread(others, context).isEmpty()
                ? new Look(List.of(), Bookmark.start(now()), now())
                : new Look(files, mark.watched(round.cursor(), newTail, now()), now());
    }

    /** Whether a look at a large inbox has anything to store. */
    boolean isWorthABatch(FilePosition from, Look look, Source.Context context) {
        return !Objects.equals(look.to, from.listing())
                || !unread(look.files, context).isEmpty();
    }

    /** Has the batch store those of a look's files that are unread or set aside. */
    void remember(FilePosition from, Look look, Source.Context context) {
        if (from.listing() != null && from.listing().phase() != Bookmark.Phase.LISTING) {
            context.state().clear(FOUND);
        }
        if (look.to == null) {
            return;
        }
        Set<String> wanted = new HashSet<>(requireNonNullElse(from.setAside(), Set.of()));
        unread(look.files, context).forEach(file -> wanted.add(file.name()));
        String found = context.session().load(COLUMNS.definitions(), rows -> {
            for (StoredObject file : look.files) {
                String name = inbox.folder().relativize(file);
                if (wanted.contains(name)) {
                    rows.beginRow()
                            .append(name)
                            .append(file.size())
                            .append(Micros.of(file.modified()))
                            .endRow();
                }
            }
        });
        context.state().add(FOUND, "FROM " + found);
    }

    /** What the last listing of a large inbox has stored. One that had to start over has stored some files twice. */
    List<StoredObject> found(Source.Context context) {
        return context.session()
                .list(
                        "SELECT DISTINCT ON (name) name, size, modified FROM (%s) ORDER BY name, modified DESC, size DESC"
                                .formatted(context.state().rows(FOUND)),
                        row -> new StoredObject(
                                inbox.folder().child(row.getString(1)).key(),
                                row.getLong(2),
                                Micros.toInstant(row.getLong(3))));
    }

    /**
     * Whether a file came during a long listing, and waits for the next. Older ones may have come behind the cursor, and
     * this one would move the watermark past their rows.
     */
    boolean waits(FileProgress file, @Nullable Bookmark mark) {
        return feedsWatermark
                && mark != null
                && file.offset() == 0
                && file.modified() > mark.started() + CLOCK_TOLERANCE
                && file.modified() <= mark.looked() + CLOCK_TOLERANCE;
    }

    private List<FileProgress> unread(List<StoredObject> files, Source.Context context) {
        return FileProgress.unread(inbox.folder(), files, context);
    }

    private boolean isWithin(Duration span, long time) {
        return Math.abs(now() - time) < Micros.of(span);
    }

    private long now() {
        return Micros.of(clock.instant());
    }
}
