package io.silt.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.silt.SiltException;
import io.silt.internal.storage.Location;
import io.silt.internal.util.Json;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The numbered record files of a checkpoint, and which of them is the highest. Not thread-safe.
 *
 * <p>A writer that slept can create a number that was pruned long ago. Since the highest record is never pruned, such a
 * void record is never the highest. Records are pruned strictly from the oldest on, so while a record that was once the
 * highest is still there, so are all after it, and none of them is void. They can therefore be found by name. This
 * spares a listing, which costs as much as a write, and with soft delete walks every name that was pruned.
 */
final class RecordFiles {
    private static final Pattern NAME = Pattern.compile("\\d{20}\\.json");
    private static final int KEPT = 5;
    private static final int MAX_LISTINGS = 100;

    /** A record's file and what it holds. */
    record Stored(long number, byte[] content) {
        Anchor anchor() {
            return new Anchor(number, UUID.nameUUIDFromBytes(content));
        }
    }

    /** A record that was once the highest. The digest tells it from a void one with its number. */
    record Anchor(long number, UUID digest) {}

    /** Where a new process starts to look, and the least number that may be left to prune. */
    record Hint(Anchor anchor, long oldest) {
        Hint {
            requireNonNull(anchor);
        }
    }

    private final Location checkpoint;
    private final Location folder;
    private final Location hint;
    private final NavigableSet<Long> unpruned = new TreeSet<>();
    private @Nullable Anchor known;

    RecordFiles(Location checkpoint) {
        this.checkpoint = checkpoint;
        this.folder = checkpoint.child("records");
        this.hint = checkpoint.child("recent-record.json");
    }

    Location file(long number) {
        return folder.child(String.format(Locale.ROOT, "%020d.json", number));
    }

    /** The file of the record that this object last returned or created. */
    Optional<Location> known() {
        return Optional.ofNullable(known).map(anchor -> file(anchor.number()));
    }

    /** Whether the highest record is another than the one that this object last returned or created. */
    boolean hasMoved() {
        Anchor last = known;
        if (last == null) {
            return list() >= 0;
        }
        // A request that is repeated very late can bring a pruned record back unchanged, which only the hint shows.
        return read(last.number() + 1).isPresent()
                || readIfSame(last).isEmpty()
                || readHint()
                        .filter(noted -> noted.anchor().number() > last.number())
                        .isPresent();
    }

    Optional<Stored> highest() {
        Optional<Stored> highest = readHint().flatMap(this::highestFrom).or(this::highestListed);
        known = highest.map(Stored::anchor).orElse(null);
        return highest;
    }

    private Optional<Stored> highestFrom(Hint noted) {
        Anchor anchor = noted.anchor();
        Optional<Stored> later = Stream.iterate(
                        read(anchor.number() + 1),
                        Optional::isPresent,
                        last -> read(last.orElseThrow().number() + 1))
                .flatMap(Optional::stream)
                .reduce((earlier, next) -> next);
        // Read last, since only then does it vouch for the others.
        Optional<Stored> highest = readIfSame(anchor).map(later::orElse);
        highest.ifPresent(found -> {
            unpruned.clear();
            LongStream.rangeClosed(noted.oldest(), found.number()).forEach(unpruned::add);
        });
        return highest;
    }

    /** The hint is only a shortcut. It counts as absent if it is damaged, or if a listing must say what is left to prune. */
    private Optional<Hint> readHint() {
        try {
            return hint.read()
                    .map(content -> Json.read(content, Hint.class))
                    .filter(noted -> noted.anchor().number() - noted.oldest() <= 2 * KEPT);
        } catch (UncheckedIOException damaged) {
            return Optional.empty();
        }
    }

    private Optional<Stored> highestListed() {
        long number = list();
        for (int listings = 0; number >= 0 && listings < MAX_LISTINGS; listings++) {
            Optional<Stored> stored = read(number);
            // Listed again after the read: by then the number may have been pruned and taken by a void record.
            long highest = list();
            if (stored.isPresent() && highest == number) {
                return stored;
            }
            number = highest;
        }
        if (number >= 0) {
            throw new SiltException(
                    "Cannot read the checkpoint " + checkpoint + ": other writers keep changing it. Try again.");
        }
        return Optional.empty();
    }

    /** Creates a record. False if another writer was first, or if it may be void. */
    boolean create(Stored record) {
        if (!file(record.number()).claim(record.content())) {
            return false;
        }
        Anchor before = known;
        boolean follows = before != null
                && before.number() + 1 == record.number()
                && readIfSame(before).isPresent();
        if (!follows && list() != record.number()) {
            return false;
        }
        known = record.anchor();
        unpruned.add(record.number());
        return true;
    }

    /** Removes all but the last few records. */
    void prune() {
        Anchor last = known;
        if (last == null || unpruned.isEmpty()) {
            return;
        }
        // Before the record that the old hint names goes.
        if (last.number() % KEPT == 0 && last.number() > 0) {
            hint.write(Json.write(new Hint(last, unpruned.first())).getBytes(UTF_8));
        }
        for (long old : List.copyOf(unpruned.headSet(last.number() - KEPT, true))) {
            file(old).delete();
            unpruned.remove(old);
        }
    }

    /** Removes the records before a number, void ones included, and shows each to {@code last} first. */
    void removeBefore(long number, Consumer<Stored> last) {
        list();
        for (long old : List.copyOf(unpruned.headSet(number))) {
            read(old).ifPresent(last);
            file(old).delete();
            unpruned.remove(old);
        }
    }

    /** Returns the highest number; -1 if there is none. */
    private long list() {
        List<Long> numbers = folder.list().stream()
                .map(folder::relativize)
                .filter(name -> NAME.matcher(name).matches())
                .map(name -> Long.parseLong(name.substring(0, 20)))
                .toList();
        unpruned.clear();
        unpruned.addAll(numbers);
        return numbers.isEmpty() ? -1 : unpruned.last();
    }

    private Optional<Stored> read(long number) {
        return file(number).read().map(content -> new Stored(number, content));
    }

    private Optional<Stored> readIfSame(Anchor anchor) {
        return read(anchor.number()).filter(stored -> stored.anchor().equals(anchor));
    }
}
