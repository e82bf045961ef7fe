package io.silt.internal.storage;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.SystemUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Storage in a local folder. Writes go to a hidden file, are forced to disk, and only then get their name. */
public final class LocalStorage implements Storage {
    private static final Logger LOG = LoggerFactory.getLogger(LocalStorage.class);
    static final String UNFINISHED = ".silt-tmp";

    // Closing any channel to a file drops the process's lock on it, so a held lease's file is never opened again.
    private static final Set<Path> LEASED = ConcurrentHashMap.newKeySet();

    private final Path root;

    public LocalStorage(Path root) {
        this.root = root.toAbsolutePath().normalize();
    }

    @Override
    public String uri(String key) {
        return root.resolve(key).toString().replace(File.separatorChar, '/');
    }

    @Override
    public Optional<InputStream> open(String key) {
        try {
            return Optional.of(Files.newInputStream(root.resolve(key)));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw failure("read", key, e);
        }
    }

    @Override
    public Optional<StoredObject> stat(String key) {
        try {
            BasicFileAttributes attributes = Files.readAttributes(root.resolve(key), BasicFileAttributes.class);
            return attributes.isRegularFile() ? Optional.of(describe(key, attributes)) : Optional.empty();
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw failure("look up", key, e);
        }
    }

    @Override
    public void write(String key, byte[] content) {
        put(key, draft -> Files.write(draft, content), true);
    }

    @Override
    public void upload(String key, Path file) {
        put(key, draft -> linkOrCopy(file, draft), true);
    }

    private static void linkOrCopy(Path file, Path draft) throws IOException {
        try {
            Files.createLink(draft, file);
        } catch (FileSystemException otherVolume) {
            Files.copy(file, draft);
        }
    }

    @Override
    public boolean createExclusive(String key, byte[] content) {
        return put(key, draft -> Files.write(draft, content), false);
    }

    private interface Content {
        void writeTo(Path draft) throws IOException;
    }

    private boolean put(String key, Content content, boolean replace) {
        Path target = root.resolve(key);
        Path folder = requireNonNull(target.getParent());
        Path draft = folder.resolve("." + UUID.randomUUID() + UNFINISHED);
        try {
            createFolder(folder);
            try {
                content.writeTo(draft);
                force(draft, StandardOpenOption.WRITE);
                if (replace) {
                    Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
                } else {
                    // Unlike a rename, a hard link fails atomically when the name is taken.
                    Files.createLink(target, draft);
                }
            } catch (FileAlreadyExistsException e) {
                return false;
            } finally {
                Files.deleteIfExists(draft);
            }
            forceFolder(folder);
            return true;
        } catch (IOException e) {
            throw failure("write", key, e);
        }
    }

    private static void createFolder(Path folder) throws IOException {
        Path parent = folder.getParent();
        if (parent != null && !Files.isDirectory(folder)) {
            createFolder(parent);
            Files.createDirectories(folder);
            forceFolder(parent);
        }
    }

    private static void forceFolder(Path folder) throws IOException {
        if (!SystemUtils.IS_OS_WINDOWS) {
            force(folder, StandardOpenOption.READ);
        }
    }

    private static void force(Path path, StandardOpenOption access) throws IOException {
        try (FileChannel channel = FileChannel.open(path, access)) {
            channel.force(true);
        }
    }

    @Override
    public Listing.Page list(Listing.Scope scope, @Nullable String cursor, int limit) {
        try {
            return new FolderWalk(root, scope, limit).pageAfter(cursor);
        } catch (IOException e) {
            throw failure("list", scope.folder(), e);
        }
    }

    @Override
    public void delete(String key) {
        try {
            Files.deleteIfExists(root.resolve(key));
        } catch (IOException e) {
            throw failure("delete", key, e);
        }
    }

    @Override
    public Optional<Lease> tryLease(String key) {
        Path file = root.resolve(key);
        if (!LEASED.add(file)) {
            return Optional.empty();
        }
        FileChannel channel = null;
        try {
            createFolder(requireNonNull(file.getParent()));
            channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (channel.tryLock() != null) {
                FileChannel locked = channel;
                return Optional.of(() -> release(file, locked));
            }
        } catch (OverlappingFileLockException e) {
            LOG.debug("{} is leased by this process under another name", file);
        } catch (IOException e) {
            release(file, channel);
            throw failure("lease", key, e);
        }
        release(file, channel);
        return Optional.empty();
    }

    private static void release(Path file, @Nullable FileChannel channel) {
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            LOG.debug("Cannot release {}", file, e);
        }
        LEASED.remove(file);
    }

    @Override
    public Optional<Path> localFile(String key) {
        return Optional.of(root.resolve(key));
    }

    static StoredObject describe(String key, BasicFileAttributes attributes) {
        return new StoredObject(
                key, attributes.size(), attributes.lastModifiedTime().toInstant());
    }

    private StorageException failure(String verb, String key, IOException cause) {
        return new StorageException("Cannot %s %s: %s".formatted(verb, uri(key), cause), cause);
    }
}
