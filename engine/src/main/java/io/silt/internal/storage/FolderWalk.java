package io.silt.internal.storage;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Makes one page of a local folder's listing, depth first and by name. Its cursor is the last key that it gave. */
final class FolderWalk {
    private final Path root;
    private final Listing.Scope scope;
    private final int limit;
    private final List<StoredObject> objects = new ArrayList<>();
    private final List<String> folders = new ArrayList<>();
    private @Nullable String next;

    FolderWalk(Path root, Listing.Scope scope, int limit) {
        this.root = root;
        this.scope = scope;
        this.limit = limit;
    }

    Listing.Page pageAfter(@Nullable String cursor) throws IOException {
        if (cursor != null && !cursor.startsWith(scope.prefix())) {
            throw new Listing.CursorRefused(root.resolve(scope.folder()).toString(), null);
        }
        String folder = scope.folder().isEmpty() ? "" : scope.folder() + "/";
        if (Files.isDirectory(root.resolve(folder))) {
            walk(folder, scope.start(), cursor == null ? "" : cursor.substring(folder.length()));
        }
        return new Listing.Page(objects, folders, next);
    }

    /** Adds what follows {@code after}, which is relative to the folder. */
    private void walk(String folder, String start, String after) throws IOException {
        String[] passed = after.split("/", 2);
        Queue<String> names = names(folder, start, passed[0]);
        while (next == null && !names.isEmpty()) {
            String name = names.remove();
            String key = folder + name;
            boolean reached = name.equals(passed[0]);
            try {
                BasicFileAttributes attributes = Files.readAttributes(root.resolve(key), BasicFileAttributes.class);
                if (attributes.isDirectory() && scope.deep()) {
                    walk(key + "/", "", reached && passed.length > 1 ? passed[1] : "");
                } else if (!reached) {
                    add(key, attributes);
                }
            } catch (NoSuchFileException removedMeanwhile) {
                // It is left out, as if it had gone before the listing began.
            }
        }
    }

    private void add(String key, BasicFileAttributes attributes) {
        if (attributes.isDirectory()) {
            folders.add(key);
        } else if (attributes.isRegularFile() && !key.endsWith(LocalStorage.UNFINISHED)) {
            objects.add(LocalStorage.describe(key, attributes));
        }
        next = objects.size() + folders.size() < limit ? null : key;
    }

    // A heap, since a page takes only the first few of a large folder.
    private Queue<String> names(String folder, String start, String least) throws IOException {
        Queue<String> names = new PriorityQueue<>();
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(root.resolve(folder))) {
            for (Path entry : entries) {
                String name = String.valueOf(entry.getFileName());
                if (name.startsWith(start) && name.compareTo(least) >= 0) {
                    names.add(name);
                }
            }
        } catch (DirectoryIteratorException e) {
            throw new IOException(e);
        }
        return names;
    }
}
