package io.silt.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.storage.Lease;
import io.silt.internal.storage.Listing;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.Storage;
import io.silt.internal.storage.StoredObject;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Adds invented files to a project's storage, and moves its clock as a slow account would: 20 ms for a request, and 2 ms
 * for each listed name. Requests that are made side by side share their time.
 */
public final class AgedLake {
    private static final Duration REQUEST = Duration.ofMillis(20);
    private static final Duration NAME = Duration.ofMillis(2);
    private static final int SIDE_BY_SIDE = 16;

    /** The files of one folder, whose names rise with their numbers. */
    public static final class Invented {
        private final int count;
        private final IntFunction<String> name;
        private final IntFunction<Instant> modified;
        private final IntFunction<byte[]> content;
        private final BitSet deleted = new BitSet();
        private boolean wasEverBroken;

        public Invented(
                int count, IntFunction<String> name, IntFunction<Instant> modified, IntFunction<byte[]> content) {
            this.count = count;
            this.name = name;
            this.modified = modified;
            this.content = content;
        }

        public synchronized int left() {
            return count - deleted.cardinality();
        }

        public synchronized String firstLeft() {
            return name.apply(deleted.nextClearBit(0));
        }

        /** Whether a file was ever deleted before one that precedes it. */
        public synchronized boolean wasEverBroken() {
            return wasEverBroken;
        }

        /** The number of the first name that is not before this one. */
        private int search(String wanted) {
            int low = 0;
            for (int high = count; low < high; ) {
                int middle = (low + high) / 2;
                if (name.apply(middle).compareTo(wanted) < 0) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            return low;
        }

        private synchronized Optional<Integer> find(String wanted) {
            return Optional.of(search(wanted))
                    .filter(i -> i < count && !deleted.get(i) && name.apply(i).equals(wanted));
        }

        private synchronized void delete(int number) {
            wasEverBroken |= number > 0 && !deleted.get(number - 1);
            deleted.set(number);
        }

        private StoredObject describe(String folder, int i) {
            return new StoredObject(folder + "/" + name.apply(i), content.apply(i).length, modified.apply(i));
        }

        private synchronized List<StoredObject> after(String folder, String last, int limit) {
            return IntStream.iterate(
                            deleted.nextClearBit(search(last + " ")), i -> i < count, i -> deleted.nextClearBit(i + 1))
                    .limit(limit)
                    .mapToObj(i -> describe(folder, i))
                    .toList();
        }
    }

    /** What one tick took. Names are those that were listed. */
    public record Tick(Duration time, Map<String, Long> requests, long names) {
        public long count(String operation) {
            return requests.getOrDefault(operation, 0L);
        }
    }

    private final Project project;
    private final Map<String, Invented> folders = new ConcurrentHashMap<>();
    private final Map<String, Long> requests = new TreeMap<>();
    private long names;
    private volatile Consumer<String> beforeRequest = request -> {};
    private final AtomicInteger cursorGeneration = new AtomicInteger();

    public AgedLake(Project project) {
        this.project = project;
        project.onSimulatedTime(request -> {})
                .with(real -> real.withStorage((address, base) -> {
                    Location stored = real.storage().resolve(address, base);
                    return new Location(new Aged(stored.storage()), stored.key());
                }));
    }

    /** Puts files into a folder of the project, in place of any that were invented there before. */
    public Invented invent(String folder, Invented files) {
        folders.put(
                project.environment().storage().resolve(folder, project.folder).key(), files);
        return files;
    }

    /** Is told the operation and key of each request, and may fail it. */
    public void beforeRequest(Consumer<String> watcher) {
        beforeRequest = watcher;
    }

    /** Refuses all the cursors that have been given so far. */
    public void forgetCursors() {
        cursorGeneration.incrementAndGet();
    }

    /** Does some work, which is told to stop once the simulated time has passed a budget. */
    public Tick within(Duration budget, Consumer<BooleanSupplier> work) {
        Instant start = project.clock.instant();
        requests.clear();
        names = 0;
        work.accept(() -> !project.clock.instant().isBefore(start.plus(budget)));
        return new Tick(Duration.between(start, project.clock.instant()), new TreeMap<>(requests), names);
    }

    /** A tick on a cold instance. */
    public Tick tick(Duration budget) {
        return within(
                budget, stop -> project.using(pipeline -> pipeline.executor().runDueAndMaintain(stop)));
    }

    private void charge(String operation, String key, int listed) {
        beforeRequest.accept(operation + " " + key);
        boolean parallel = Thread.currentThread().getName().equals("silt-storage") && !operation.equals("upload");
        synchronized (this) {
            requests.merge(operation, 1L, Long::sum);
            names += listed;
            project.clock.advance(REQUEST.dividedBy(parallel ? SIDE_BY_SIDE : 1).plus(NAME.multipliedBy(listed)));
        }
    }

    private final class Aged implements Storage {
        private final Storage real;

        Aged(Storage real) {
            this.real = real;
        }

        private <T> Optional<T> invented(String key, BiFunction<Invented, Integer, T> use) {
            int slash = key.lastIndexOf('/');
            return Optional.ofNullable(folders.get(key.substring(0, slash)))
                    .flatMap(files -> files.find(key.substring(slash + 1)).map(i -> use.apply(files, i)));
        }

        @Override
        public String uri(String key) {
            return real.uri(key);
        }

        @Override
        public Optional<InputStream> open(String key) {
            charge("open", key, 0);
            return this.<InputStream>invented(key, (files, i) -> new ByteArrayInputStream(files.content.apply(i)))
                    .or(() -> real.open(key));
        }

        @Override
        public Optional<StoredObject> stat(String key) {
            charge("stat", key, 0);
            return invented(key, (files, i) -> files.describe(key.substring(0, key.lastIndexOf('/')), i))
                    .or(() -> real.stat(key));
        }

        @Override
        public void write(String key, byte[] content) {
            charge("write", key, 0);
            real.write(key, content);
        }

        @Override
        public void upload(String key, Path file) {
            charge("upload", key, 0);
            real.upload(key, file);
        }

        @Override
        public boolean createExclusive(String key, byte[] content) {
            charge("createExclusive", key, 0);
            return real.createExclusive(key, content);
        }

        @Override
        public Listing.Page list(Listing.Scope scope, String cursor, int limit) {
            String cursorMark = cursorGeneration + ":";
            if (cursor != null && !cursor.startsWith(cursorMark)) {
                throw new Listing.CursorRefused(scope.folder(), null);
            }
            assertThat(folders.keySet())
                    .noneMatch(folder -> scope.deep()
                            && (folder + "/").startsWith(scope.prefix())
                            && !folder.equals(scope.folder()));
            Listing.Page page =
                    page(scope, cursor == null ? null : cursor.substring(cursorMark.length()), Math.min(limit, 5000));
            charge(
                    "list",
                    scope.folder(),
                    page.objects().size() + page.folders().size());
            return new Listing.Page(
                    page.objects(), page.folders(), page.next() == null ? null : cursorMark + page.next());
        }

        private Listing.Page page(Listing.Scope scope, String last, int limit) {
            Listing.Page stored = real.list(scope, last, limit);
            Invented files = folders.get(scope.folder());
            if (files == null || !scope.start().isEmpty()) {
                return stored;
            }
            String after = last == null ? "" : last.substring(scope.prefix().length());
            List<StoredObject> all = Stream.concat(
                            stored.objects().stream(), files.after(scope.folder(), after, limit + 1).stream())
                    .sorted(Comparator.comparing(StoredObject::key))
                    .toList();
            String next = all.size() > limit ? all.get(limit - 1).key() : null;
            return new Listing.Page(
                    all.subList(0, Math.min(limit, all.size())),
                    stored.folders().stream()
                            .filter(key -> next == null || key.compareTo(next) < 0)
                            .toList(),
                    next);
        }

        @Override
        public void delete(String key) {
            charge("delete", key, 0);
            Optional<Runnable> invented = invented(key, (files, i) -> () -> files.delete(i));
            invented.orElse(() -> real.delete(key)).run();
        }

        @Override
        public Optional<Lease> tryLease(String key) {
            charge("lease", key, 0);
            return real.tryLease(key);
        }
    }
}
