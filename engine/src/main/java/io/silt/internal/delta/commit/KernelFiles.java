package io.silt.internal.delta.commit;

import io.delta.kernel.defaults.engine.fileio.FileIO;
import io.delta.kernel.defaults.engine.fileio.InputFile;
import io.delta.kernel.defaults.engine.fileio.OutputFile;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Optional;

/** Lists the log for Kernel, from memory and up to the checked version. Told protocol and metadata, it opens no file. */
final class KernelFiles implements FileIO {
    /** Where Kernel believes the table to be. Its real address stays out of Hadoop's path syntax. */
    static final String TABLE = "silt://lake/table";

    private final LogFiles.Segment log;

    KernelFiles(LogFiles.Segment log) {
        this.log = log;
    }

    static FileStatus status(String name, long size) {
        return FileStatus.of(TABLE + "/_delta_log/" + name, size, 0);
    }

    @Override
    public CloseableIterator<FileStatus> listFrom(String first) {
        return Utils.toCloseableIterator(log.listFrom(first.substring(first.lastIndexOf('/') + 1))
                .map(file -> status(file.name(), file.size()))
                .iterator());
    }

    @Override
    public String resolvePath(String path) {
        return path;
    }

    @Override
    public boolean mkdirs(String path) {
        return true;
    }

    @Override
    public Optional<String> getConf(String key) {
        return Optional.empty();
    }

    @Override
    public FileStatus getFileStatus(String path) throws IOException {
        throw new FileNotFoundException(path);
    }

    @Override
    public InputFile newInputFile(String path, long size) {
        throw new UnsupportedOperationException("read " + path);
    }

    @Override
    public OutputFile newOutputFile(String path) {
        throw new UnsupportedOperationException("write " + path);
    }

    @Override
    public boolean delete(String path) {
        throw new UnsupportedOperationException("delete " + path);
    }

    @Override
    public void copyFileAtomically(String from, String to, boolean overwrite) {
        throw new UnsupportedOperationException("copy " + from);
    }
}
