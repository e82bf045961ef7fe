package io.silt.internal.storage;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** An object or a folder in a {@link Storage}. */
public record Location(Storage storage, String key) {
    public Location child(String name) {
        return new Location(storage, key.isEmpty() ? name : key + "/" + name);
    }

    public String name() {
        return key.substring(key.lastIndexOf('/') + 1);
    }

    /** The key of a listed object, relative to this folder. */
    public String relativize(StoredObject object) {
        return key.isEmpty() ? object.key() : object.key().substring(key.length() + 1);
    }

    /** The way from here to {@code other}, which stays the same when both are moved together. */
    public String routeTo(Location other) {
        if (!storage.uri("").equals(other.storage.uri(""))) {
            return other.toString();
        }
        List<String> from = List.of(key.split("/", -1));
        List<String> to = List.of(other.key.split("/", -1));
        int shared = 0;
        while (shared < Math.min(from.size(), to.size()) && from.get(shared).equals(to.get(shared))) {
            shared++;
        }
        return "../".repeat(from.size() - shared) + String.join("/", to.subList(shared, to.size()));
    }

    /** Whether {@code other} is this location or lies below it. */
    public boolean contains(Location other) {
        return (other + "/").startsWith(toString().replaceAll("/$", "") + "/");
    }

    public Optional<InputStream> open() {
        return storage.open(key);
    }

    public Optional<byte[]> read() {
        return open().map(stream -> {
            try (stream) {
                return stream.readAllBytes();
            } catch (IOException e) {
                throw new StorageException("Cannot read " + this + ": " + e.getMessage(), e);
            }
        });
    }

    public Optional<StoredObject> stat() {
        return storage.stat(key);
    }

    public void write(byte[] content) {
        storage.write(key, content);
    }

    public void upload(Path file) {
        storage.upload(key, file);
    }

    /**
     * Creates the object unless another writer has, and settles an unknown outcome by reading back. The content must
     * be unique to this write, since that is how it is recognised.
     *
     * @return whether the object now holds this content
     * @throws StorageException if the outcome is still unknown; the caller must then delete nothing
     */
    public boolean claim(byte[] content) {
        try {
            return storage.createExclusive(key, content) || holds(content).orElse(false);
        } catch (StorageException unknown) {
            return holds(content).orElseThrow(() -> unknown);
        }
    }

    private Optional<Boolean> holds(byte[] content) {
        return read().map(stored -> Arrays.equals(stored, content));
    }

    /** The objects at any depth below this folder, in key order. */
    public List<StoredObject> list() {
        List<StoredObject> found = new ArrayList<>();
        scan(found::add);
        found.sort(Comparator.comparing(StoredObject::key));
        return found;
    }

    /** Like {@link #list}, in any order and without holding them all. */
    public void scan(Consumer<StoredObject> each) {
        for (Listing pages = listing(""); pages.hasNext(); ) {
            pages.next(Integer.MAX_VALUE).objects().forEach(each);
        }
    }

    /** Lists in pages the objects at any depth below this folder whose relative keys begin with a part of a name. */
    public Listing listing(String start) {
        return new Listing(storage, new Listing.Scope(key, start, true), null);
    }

    /** Lists in pages this folder's own objects and subfolders. */
    public Listing children() {
        return new Listing(storage, new Listing.Scope(key, "", false), null);
    }

    public Location locate(StoredObject object) {
        return new Location(storage, object.key());
    }

    public void delete() {
        storage.delete(key);
    }

    public Optional<Lease> tryLease() {
        return storage.tryLease(key);
    }

    @Override
    public String toString() {
        return storage.uri(key);
    }
}
