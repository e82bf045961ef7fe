package io.silt.internal.delta.commit;

import io.silt.internal.storage.Location;
import io.silt.internal.storage.StoredObject;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/** Gives Standalone the log's Parquet checkpoints, which it reads only through Hadoop. */
public final class StandaloneFileSystem extends FileSystem {
    private static final Path ROOT = new Path(StandaloneContext.TABLE);

    private Location locate(Path path) {
        return ((StandaloneContext) getConf()).locate(path);
    }

    @Override
    public URI getUri() {
        return ROOT.toUri().resolve("/");
    }

    @Override
    public FSDataInputStream open(Path path, int bufferSize) throws IOException {
        return new FSDataInputStream(
                new Bytes(locate(path).read().orElseThrow(() -> new FileNotFoundException(path.getName()))));
    }

    @Override
    public FSDataOutputStream create(
            Path path,
            FsPermission permission,
            boolean overwrite,
            int bufferSize,
            short replication,
            long blockSize,
            Progressable progress) {
        throw new UnsupportedOperationException("create");
    }

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
        if (!path.getName().endsWith(".parquet")) {
            return new FileStatus(0, true, 1, 1, 0, path);
        }
        StoredObject file = locate(path).stat().orElseThrow(() -> new FileNotFoundException(path.getName()));
        return new FileStatus(
                file.size(), false, 1, file.size(), file.modified().toEpochMilli(), path);
    }

    @Override
    public FileStatus[] listStatus(Path path) throws IOException {
        return new FileStatus[] {getFileStatus(path)};
    }

    @Override
    public boolean mkdirs(Path path, FsPermission permission) {
        return true;
    }

    @Override
    public boolean delete(Path path, boolean recursive) {
        // Only Silt knows which log files a lagging table still needs.
        return false;
    }

    @Override
    public boolean rename(Path from, Path to) {
        throw new UnsupportedOperationException("rename");
    }

    @Override
    public FSDataOutputStream append(Path path, int bufferSize, Progressable progress) {
        throw new UnsupportedOperationException("append");
    }

    @Override
    public void setWorkingDirectory(Path path) {
        throw new UnsupportedOperationException("setWorkingDirectory");
    }

    @Override
    public Path getWorkingDirectory() {
        return ROOT;
    }

    private static final class Bytes extends FSInputStream {
        private final ByteBuffer content;

        Bytes(byte[] content) {
            this.content = ByteBuffer.wrap(content);
        }

        @Override
        public int read() {
            return content.hasRemaining() ? content.get() & 0xff : -1;
        }

        @Override
        public int read(byte[] buffer, int offset, int length) {
            int count = Math.min(length, content.remaining());
            content.get(buffer, offset, count);
            return count == 0 && length > 0 ? -1 : count;
        }

        @Override
        public void seek(long position) {
            content.position(Math.toIntExact(position));
        }

        @Override
        public long getPos() {
            return content.position();
        }

        @Override
        public boolean seekToNewSource(long position) {
            return false;
        }
    }
}
