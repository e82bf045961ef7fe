package io.silt.internal.storage;

import java.io.InputStream;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A flat store of objects, whose keys use {@code /} between folders.
 *
 * <p>Implementations are thread-safe. A write is durable when it returns, and readers see all of it or none. Every
 * method fails with {@link StorageException}; a failed write may still take effect, even later.
 */
public interface Storage {
    /** The address of a key, without credentials. */
    String uri(String key);

    /** Streams an object; empty if there is none. */
    Optional<InputStream> open(String key);

    Optional<StoredObject> stat(String key);

    /** Creates or replaces an object. */
    void write(String key, byte[] content);

    /** Creates or replaces an object from a local file, which the caller keeps and must not change afterwards. */
    void upload(String key, Path file);

    /**
     * Creates an object unless it exists. Of several callers, one wins.
     *
     * @return false if it exists, which can be this very call's doing when a reply was lost and the request repeated
     */
    boolean createExclusive(String key, byte[] content);

    /**
     * One page of a listing. The pages together hold each object that exists throughout, once. The names within one
     * folder come in ascending order; where its subfolders come is up to the store.
     *
     * @param cursor what the page before gave as {@link Listing.Page#next}, in any process; null for the first
     * @param limit how many names are wanted. A page may have fewer, or none, and still not be the last
     * @throws Listing.CursorRefused if the store does not accept the cursor
     */
    Listing.Page list(Listing.Scope scope, @Nullable String cursor, int limit);

    /** Deletes an object, if it exists. */
    void delete(String key);

    /** Takes the lease on a key; empty while someone else holds it. */
    Optional<Lease> tryLease(String key);

    /** The object's own file, where the store is a local folder and it need not be downloaded. */
    default Optional<Path> localFile(String key) {
        return Optional.empty();
    }
}
