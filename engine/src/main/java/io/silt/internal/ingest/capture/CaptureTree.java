package io.silt.internal.ingest.capture;

import io.silt.SiltException;
import io.silt.internal.storage.Listing;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StoredObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * The folders of a hub's Capture, in which a partition's files sort by time. It searches them from the years
 * down, so finding a place takes a few listings in an archive of any age. Thread-safe.
 */
public final class CaptureTree {
    private static final Pattern YEAR = Pattern.compile("(?is)(.*/)?(\\w+=)?\\d{4}([_-]\\d\\d?){0,2}/");
    // Below a day, each file has a folder to itself.
    private static final Pattern DAY = Pattern.compile("(?is)(.*/)?(\\w+=)?\\d{4}([/_-](\\w+=)?\\d\\d?){2}/");
    private static final int SAMPLE_NAMES = 20;

    /** A file, or a folder, whose name ends in a slash. Names are relative to the archive. */
    private record Entry(String name, Optional<StoredObject> file) {}

    private final Location archive;
    private final String hubName;
    private final Map<String, CapturePath> samples = new ConcurrentHashMap<>();

    public CaptureTree(Location archive, String hubName) {
        this.archive = archive;
        this.hubName = hubName;
    }

    /**
     * Hands over a partition's files in order, from a late one that is early enough, or else from the first.
     *
     * @param isEarlyEnough whether nothing before a file is wanted; empty if the file cannot tell
     * @param isLast takes a file, and says whether that was all
     */
    public void walk(
            String partition, Function<StoredObject, Optional<Boolean>> isEarlyEnough, Predicate<StoredObject> isLast) {
        Walk walk = new Walk(partition, isEarlyEnough);
        List<Entry> roots = new ArrayList<>();
        walk.findRoots("", roots);
        walk.seek(sorted(roots), isLast);
    }

    private static List<Entry> sorted(List<Entry> entries) {
        return entries.stream().sorted(Comparator.comparing(Entry::name)).toList();
    }

    private Location locate(String folder) {
        return folder.isEmpty() ? archive : archive.child(folder.substring(0, folder.length() - 1));
    }

    /** What the name of one of the first files below a folder says. */
    private Optional<CapturePath> sample(String folder) {
        if (!samples.containsKey(folder)) {
            List<StoredObject> first = List.of();
            for (Listing listing = locate(folder).listing(""); first.isEmpty() && listing.hasNext(); ) {
                first = listing.next(SAMPLE_NAMES).objects();
            }
            first.stream()
                    .flatMap(file -> CapturePath.of(archive.relativize(file)).stream())
                    .findFirst()
                    .ifPresent(path -> samples.put(folder, path));
        }
        return Optional.ofNullable(samples.get(folder));
    }

    private final class Walk {
        private final String partition;
        private final Function<StoredObject, Optional<Boolean>> isEarlyEnough;
        private final Set<String> hubs = new TreeSet<>();
        private final Map<String, List<Entry>> listed = new HashMap<>();

        Walk(String partition, Function<StoredObject, Optional<Boolean>> isEarlyEnough) {
            this.partition = partition;
            this.isEarlyEnough = isEarlyEnough;
        }

        /** Goes down past namespaces, hubs and partitions, to where the names begin to tell the time. */
        void findRoots(String folder, List<Entry> roots) {
            for (Entry entry : children(folder)) {
                CapturePath path =
                        entry.file.isPresent() ? null : sample(entry.name).orElse(null);
                if (entry.file.isPresent()) {
                    roots.add(entry);
                } else if (path == null) {
                    roots.addAll(list(locate(entry.name).listing("")));
                } else if (entry.name.startsWith(path.throughPartition())) {
                    if (isWanted(path)) {
                        roots.add(entry);
                    }
                } else if (YEAR.matcher(entry.name).matches() && path.hub().isEmpty()) {
                    // The partition comes after the date.
                    roots.add(entry);
                } else if (!entry.name.equals(path.hub()) || path.mayBeOf(hubName)) {
                    findRoots(entry.name, roots);
                }
            }
        }

        private boolean isWanted(CapturePath path) {
            boolean wanted = path.partition().equals(partition) && path.mayBeOf(hubName);
            if (wanted && hubs.add(path.hub()) && hubs.size() > 1) {
                throw new SiltException(
                        "%s holds the Capture of several hubs named '%s', in %s. Give 'capture' one of them."
                                .formatted(archive, hubName, hubs));
            }
            return wanted;
        }

        private List<Entry> children(String folder) {
            return listed.computeIfAbsent(
                    folder,
                    absent -> list(
                            DAY.matcher(folder).matches()
                                    ? locate(folder).listing("")
                                    : locate(folder).children()));
        }

        private List<Entry> list(Listing listing) {
            List<Entry> entries = new ArrayList<>();
            int skipped = new Listing.Scope(archive.key(), "", true).prefix().length();
            while (listing.hasNext()) {
                Listing.Page page = listing.next(Integer.MAX_VALUE);
                page.folders().forEach(key -> entries.add(new Entry(key.substring(skipped) + "/", Optional.empty())));
                for (StoredObject file : page.objects()) {
                    String name = archive.relativize(file);
                    if (CapturePath.of(name).filter(this::isWanted).isPresent()) {
                        entries.add(new Entry(name, Optional.of(file)));
                    }
                }
            }
            return sorted(entries);
        }

        /** A binary search at each level. In doubt it starts earlier, which only costs time. */
        boolean seek(List<Entry> entries, Predicate<StoredObject> isLast) {
            int start = 0;
            for (int end = entries.size(); end - start > 1; ) {
                int middle = (start + end) / 2;
                if (beginsEarlyEnough(entries.subList(middle, end))) {
                    start = middle;
                } else {
                    end = middle;
                }
            }
            if (entries.isEmpty()) {
                return false;
            }
            Entry first = entries.get(start);
            return (first.file.isPresent() ? isLast.test(first.file.get()) : seek(children(first.name), isLast))
                    || visit(entries.subList(start + 1, entries.size()), isLast);
        }

        private boolean beginsEarlyEnough(List<Entry> entries) {
            AtomicBoolean early = new AtomicBoolean();
            visit(entries, file -> {
                Optional<Boolean> answer = isEarlyEnough.apply(file);
                answer.ifPresent(early::set);
                return answer.isPresent();
            });
            return early.get();
        }

        private boolean visit(List<Entry> entries, Predicate<StoredObject> isLast) {
            return entries.stream()
                    .anyMatch(entry -> entry.file.isPresent()
                            ? isLast.test(entry.file.get())
                            : visit(children(entry.name), isLast));
        }
    }
}
