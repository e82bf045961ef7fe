package io.silt.spark;

import io.silt.internal.storage.Lease;
import io.silt.internal.storage.Listing;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.Storage;
import io.silt.internal.storage.StorageException;
import io.silt.internal.storage.StoredObject;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** Remote storage through Spark's file system and credentials, as far as planning and ownership need it. */
record HadoopStorage(String root, Configuration configuration) implements Storage {
    private static final Pattern ADDRESS = Pattern.compile("(\\w+://[^/?]*)/?([^?]*?)/*(\\?.*)?");

    static Location locate(String address, Configuration configuration) {
        Matcher parts = ADDRESS.matcher(address);
        if (!parts.matches()) {
            throw new IllegalArgumentException("expected abfss://container@account.dfs.core.windows.net/prefix");
        }
        return new Location(new HadoopStorage(parts.group(1), configuration), parts.group(2));
    }

    @Override
    public String uri(String key) {
        return root + "/" + key;
    }

    private FileSystem files() throws IOException {
        // Refused only on use, since the tables that stay with Silt may have such addresses.
        if (root.startsWith("http")) {
            throw new IOException("Spark opens no Blob URLs. Give the abfss:// address");
        }
        return path("").getFileSystem(configuration);
    }

    private Path path(String key) {
        return new Path(uri(key));
    }

    private interface Reading<T> {
        T from(FileSystem files) throws IOException;
    }

    private <T> Optional<T> ifPresent(String key, Reading<T> reading) {
        try {
            return Optional.of(reading.from(files()));
        } catch (FileNotFoundException e) {
            return Optional.empty();
        } catch (IOException e) {
            throw new StorageException("Cannot read " + uri(key) + ": " + e.getMessage(), e);
        }
    }

    @Override
    public Optional<InputStream> open(String key) {
        return ifPresent(key, files -> files.open(path(key)));
    }

    @Override
    public Optional<StoredObject> stat(String key) {
        return ifPresent(key, files -> files.getFileStatus(path(key)))
                .filter(FileStatus::isFile)
                .map(file -> describe(key, file));
    }

    private static StoredObject describe(String key, FileStatus file) {
        return new StoredObject(key, file.getLen(), Instant.ofEpochMilli(file.getModificationTime()));
    }

    @Override
    public Listing.Page list(Listing.Scope scope, @Nullable String cursor, int limit) {
        // Hadoop has no cursor to hand out, and only small folders are listed here.
        List<StoredObject> objects = new ArrayList<>();
        List<String> folders = new ArrayList<>();
        String folder = scope.folder();
        FileStatus[] entries =
                ifPresent(folder, files -> files.listStatus(path(folder))).orElse(new FileStatus[0]);
        Arrays.sort(entries);
        for (FileStatus file : entries) {
            String key = (folder.isEmpty() ? "" : folder + "/") + file.getPath().getName();
            if (!key.startsWith(scope.prefix())) {
                continue;
            }
            if (!file.isDirectory()) {
                objects.add(describe(key, file));
            } else if (scope.deep()) {
                new Location(this, key).scan(objects::add);
            } else {
                folders.add(key);
            }
        }
        return new Listing.Page(objects, folders, null);
    }

    // By way of a draft, so that no reader sees a part.
    @Override
    public void write(String key, byte[] content) {
        Path draft = path(key + "." + UUID.randomUUID());
        try {
            try (OutputStream out = files().create(draft)) {
                out.write(content);
            }
            FileContext.getFileContext(draft.toUri(), configuration).rename(draft, path(key), Options.Rename.OVERWRITE);
        } catch (IOException e) {
            throw new StorageException("Cannot write " + uri(key) + ": " + e.getMessage(), e);
        }
    }

    @Override
    public void upload(String key, java.nio.file.Path file) {
        throw runsNoSiltQuery();
    }

    @Override
    public boolean createExclusive(String key, byte[] content) {
        throw runsNoSiltQuery();
    }

    @Override
    public void delete(String key) {
        throw runsNoSiltQuery();
    }

    @Override
    public Optional<Lease> tryLease(String key) {
        throw runsNoSiltQuery();
    }

    private static UnsupportedOperationException runsNoSiltQuery() {
        return new UnsupportedOperationException("Silt's own queries do not run on Spark's file system");
    }
}
