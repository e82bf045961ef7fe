package io.silt.internal.delta.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.delta.storage.CloseableIterator;
import io.delta.storage.LogStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Gives Standalone the log's JSON files. Listings come from memory and end at the version that was checked. */
public final class StandaloneLogStore extends LogStore {
    /** A conflict, in a form that Standalone does not answer with a retry of its own. */
    static final class VersionTaken extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private final StandaloneContext context;

    public StandaloneLogStore(Configuration configuration) {
        super(configuration);
        context = (StandaloneContext) configuration;
    }

    @Override
    public CloseableIterator<String> read(Path path, Configuration configuration) throws IOException {
        // The only other file is _last_checkpoint, a shortcut that a listing from memory has no use for.
        long version =
                LogFiles.commitVersion(path.getName()).orElseThrow(() -> new FileNotFoundException(path.getName()));
        byte[] content = context.files().read(version).orElseThrow(() -> new FileNotFoundException(path.getName()));
        Iterator<String> lines = new String(content, UTF_8).lines().iterator();
        return new CloseableIterator<>() {
            @Override
            public boolean hasNext() {
                return lines.hasNext();
            }

            @Override
            public String next() {
                return lines.next();
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public void write(Path path, Iterator<String> actions, Boolean overwrite, Configuration configuration) {
        StringBuilder lines = new StringBuilder();
        actions.forEachRemaining(
                action -> lines.append(action.startsWith("{\"commitInfo\"") ? context.commitInfo() : action)
                        .append('\n'));
        byte[] content = lines.toString().getBytes(UTF_8);
        long version = LogFiles.commitVersion(path.getName()).orElseThrow();
        if (version != context.visible().version() + 1) {
            throw new IllegalStateException("Standalone chose version " + version + " after "
                    + context.visible().version());
        }
        if (!context.files().claim(version, content)) {
            throw new VersionTaken();
        }
        context.show(context.visible().through(version), "");
    }

    @Override
    public Iterator<FileStatus> listFrom(Path first, Configuration configuration) {
        return context.visible()
                .listFrom(first.getName())
                .map(file -> new FileStatus(file.size(), false, 1, 1, 0, new Path(first.getParent(), file.name())))
                .iterator();
    }

    @Override
    public Path resolvePathOnPhysicalStorage(Path path, Configuration configuration) {
        return path;
    }

    @Override
    public Boolean isPartialWriteVisible(Path path, Configuration configuration) {
        return false;
    }
}
