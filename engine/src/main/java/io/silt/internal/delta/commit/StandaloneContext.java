package io.silt.internal.delta.commit;

import io.silt.internal.storage.Location;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** The Hadoop configuration of one table, which also carries its log to the adapters that Standalone instantiates. */
final class StandaloneContext extends Configuration {
    static final String SCHEME = "silt";
    /** Where Standalone believes the table to be. Its real address stays out of Hadoop's path syntax. */
    static final String TABLE = SCHEME + "://lake/table";

    private final LogFiles files;
    private volatile String commitInfo = "";
    private volatile LogFiles.Segment visible = LogFiles.Segment.EMPTY;

    StandaloneContext(LogFiles files) {
        super(false);
        this.files = files;
        setClassLoader(StandaloneContext.class.getClassLoader());
        set("delta.logStore.class", StandaloneLogStore.class.getName());
        set("fs." + SCHEME + ".impl", StandaloneFileSystem.class.getName());
        setBoolean("fs." + SCHEME + ".impl.disable.cache", true);
    }

    LogFiles files() {
        return files;
    }

    LogFiles.Segment visible() {
        return visible;
    }

    /** Stands in for Standalone's own, which knows neither OPTIMIZE nor the pipeline's clock. */
    String commitInfo() {
        return commitInfo;
    }

    void show(LogFiles.Segment log, String nextCommitInfo) {
        visible = log;
        commitInfo = nextCommitInfo;
    }

    Location locate(Path logFile) {
        return files.folder().child(logFile.getName());
    }
}
