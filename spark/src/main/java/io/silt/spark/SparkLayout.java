package io.silt.spark;

import io.silt.SiltException;
import io.silt.internal.pipeline.Origin;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.source.SourceSpec;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where Spark's tables and checkpoints lie: under a root of their own, apart from everything of Silt's. */
final class SparkLayout {
    private static final String MARKER = "_silt_spark";

    private final Path folder;
    private final Path root;

    SparkLayout(PipelineSpec spec, Path root) {
        this.folder = spec.folder();
        this.root = withoutLinks(root.toAbsolutePath().normalize());
        requireApart(spec.storage(), spec.origin(), "storage");
        for (TableSpec table : spec.tables()) {
            String path = table.output().path();
            requireApart(path, table.origin(), "path");
            requireApart(path == null ? null : path + TableSpec.QUARANTINE_SUFFIX, table.origin(), "path");
            requireApart(table.output().checkpointLocation(), table.origin(), "checkpointLocation");
            if (table.from() instanceof SourceSpec.FromFiles files) {
                requireApart(files.path(), table.origin(), "from.files.path");
            }
        }
    }

    static boolean isLocal(String address) {
        return !address.contains("://") || address.startsWith("file://");
    }

    String table(TableSpec table) {
        return root.resolve(table.name().replace('.', '/')).toString();
    }

    String checkpoint(TableSpec table) {
        return root.resolve("_checkpoints")
                .resolve(table.name().replace('.', '/'))
                .toString();
    }

    String inbox(SourceSpec.FromFiles files) {
        return resolve(files.path()).toString();
    }

    /** Marks the root as Spark's. One that holds anything else may be the storage of another pipeline. */
    void claim() {
        try {
            if (Files.exists(root.resolve(MARKER))) {
                return;
            }
            try (Stream<Path> entries = Files.list(Files.createDirectories(root))) {
                if (entries.findAny().isPresent()) {
                    throw new SiltException(
                            root + " holds files that Spark did not write. Give Spark a new or empty folder.");
                }
            }
            Files.createFile(root.resolve(MARKER));
        } catch (IOException e) {
            throw new SiltException("Cannot write to " + root + ": " + e, e);
        }
    }

    private void requireApart(@Nullable String address, Origin origin, String key) {
        if (address == null || !isLocal(address)) {
            return;
        }
        Path other = resolve(address);
        if (other.startsWith(root) || root.startsWith(other)) {
            throw origin.invalid(key, other + " overlaps Spark's root, " + root + ". Give Spark a folder of its own");
        }
    }

    private Path resolve(String address) {
        Path given = address.startsWith("file://") ? Path.of(URI.create(address)) : Path.of(address);
        return withoutLinks(folder.resolve(given).normalize());
    }

    private static Path withoutLinks(Path path) {
        Path parent = path.getParent();
        try {
            return parent == null || Files.exists(path)
                    ? path.toRealPath()
                    : withoutLinks(parent).resolve(path.getFileName());
        } catch (IOException e) {
            throw new SiltException("Cannot resolve " + path + ": " + e, e);
        }
    }
}
