package io.silt.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.util.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every store must do. */
abstract class StorageContract {
    private Location root;

    abstract Location newRoot();

    @BeforeEach
    void open() {
        root = newRoot();
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    private List<String> names(Location folder) {
        return folder.list().stream().map(folder::relativize).toList();
    }

    @Test
    void whatWasNeverWrittenIsAbsent() {
        root.child("a").delete();
        assertThat(root.child("a").read()).isEmpty();
        assertThat(root.child("a").stat()).isEmpty();
        assertThat(root.child("folder").list()).isEmpty();
    }

    @Test
    void writesReplaceAndDeletesRemove() {
        Location object = root.child("a/b");
        object.write(bytes("first"));
        object.write(bytes("2nd"));
        assertThat(object.read()).contains(bytes("2nd"));
        assertThat(object.stat().orElseThrow().size()).isEqualTo(3);
        assertThat(root.child("a").stat()).isEmpty();
        object.delete();
        assertThat(object.read()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 9 << 20})
    void uploadsFilesWhole(int size, @TempDir Path folder) throws IOException {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        root.child("file").upload(Files.write(folder.resolve("file"), content));
        assertThat(root.child("file").read().orElseThrow()).isEqualTo(content);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a b", "100%", "%2F", "a+b=c&d", "it's #1", "x;y,[z]"})
    void namesStayText(String name) {
        root.child(name).child(name).write(bytes(name));
        assertThat(names(root)).containsExactly(name + "/" + name);
        assertThat(names(root.child(name))).containsExactly(name);
        assertThat(root.child(name).child(name).read()).contains(bytes(name));
    }

    @Test
    void listsOneFolderInKeyOrder() {
        Stream.of("t/2", "t/1", "t/sub/3", "t_other/4", "t/10")
                .forEach(key -> root.child(key).write(bytes(key)));
        assertThat(names(root.child("t"))).containsExactly("1", "10", "2", "sub/3");
    }

    private Location tree() {
        Stream.of("t/a", "t/b/1", "t/b/c/2", "t/b-x", "t/b0", "t/k=1/3", "t/k=2/4", "t/z", "t_other/5")
                .forEach(key -> root.child(key).write(bytes(key)));
        return root.child("t");
    }

    /** Takes each page as a new process would, with nothing but the cursor. */
    private List<String> resumed(Listing listing, int limit, Consumer<StoredObject> each) {
        List<String> names = new ArrayList<>();
        String cursor = null;
        do {
            Listing.Page page = listing.from(cursor).next(limit);
            assertThat(page.objects().size() + page.folders().size()).isLessThanOrEqualTo(limit);
            page.objects()
                    .forEach(each.andThen(file -> names.add(root.child("t").relativize(file))));
            page.folders().forEach(key -> names.add(new Location(root.storage(), key).name() + "/"));
            cursor = page.next();
        } while (cursor != null);
        return names;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 100})
    void pagesHoldEachNameOnce(int limit) {
        Location folder = tree();
        assertThat(resumed(folder.listing(""), limit, file -> {}))
                .containsExactlyInAnyOrder("a", "b/1", "b/c/2", "b-x", "b0", "k=1/3", "k=2/4", "z")
                .containsSubsequence("a", "b-x", "b0", "z");
        assertThat(resumed(folder.listing("k="), limit, file -> {})).containsExactlyInAnyOrder("k=1/3", "k=2/4");
        assertThat(resumed(folder.children(), limit, file -> {}))
                .containsExactlyInAnyOrder("a", "b/", "b-x", "b0", "k=1/", "k=2/", "z");
    }

    @Test
    void aCursorOutlastsTheObjectsBeforeIt() {
        Location folder = tree();
        assertThat(resumed(folder.listing(""), 2, file -> folder.locate(file).delete()))
                .hasSize(8);
        assertThat(names(folder)).isEmpty();
    }

    @Test
    void aCursorThatTheStoreNeverGaveDoesNotFailAListing() {
        assertThat(tree().listing("").from("!nonsense").next(100).objects()).hasSize(8);
    }

    @Test
    void ofManyClaimsOneWins() {
        Location object = root.child("log/0");
        CountDownLatch ready = new CountDownLatch(8);
        ExecutorService threads = Executors.newFixedThreadPool(8);
        List<CompletableFuture<Boolean>> claims = IntStream.range(0, 8)
                .mapToObj(writer -> CompletableFuture.supplyAsync(
                        () -> {
                            ready.countDown();
                            while (ready.getCount() > 0) {
                                Threads.sleep(Duration.ofMillis(1));
                            }
                            return object.claim(bytes("writer " + writer));
                        },
                        threads))
                .toList();
        List<Integer> winners = IntStream.range(0, 8)
                .filter(writer -> claims.get(writer).join())
                .boxed()
                .toList();
        threads.shutdown();
        assertThat(winners).hasSize(1);
        assertThat(object.read()).contains(bytes("writer " + winners.get(0)));
    }

    @Test
    void aWriterRecognisesItsOwnClaim() {
        Location object = root.child("log/0");
        assertThat(object.claim(bytes("mine"))).isTrue();
        assertThat(object.storage().createExclusive(object.key(), bytes("mine")))
                .isFalse();
        assertThat(object.claim(bytes("mine"))).isTrue();
        assertThat(object.claim(bytes("yours"))).isFalse();
    }

    @Test
    void aLeaseHasOneHolderAtATime() {
        Location object = root.child("query/lease");
        Lease first = object.tryLease().orElseThrow();
        assertThat(object.tryLease()).isEmpty();
        first.close();
        Optional<Lease> second = object.tryLease();
        assertThat(second).isPresent();
        second.get().close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, (4 << 20) - 1, 4 << 20, (9 << 20) + 1})
    void anObjectOfAnySizeComesBackWhole(int size) {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);
        root.child("sized").write(content);
        assertThat(root.child("sized").read())
                .hasValueSatisfying(
                        read -> assertThat(Arrays.equals(read, content)).isTrue());
    }
}
