package io.silt.internal.plan;

import static java.util.stream.Collectors.toSet;

import io.silt.internal.checkpoint.OwnershipFile;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.TableSpec;
import io.silt.internal.pipeline.source.FilePattern;
import io.silt.internal.pipeline.source.SourceSpec;
import io.silt.internal.source.file.Inbox;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StorageResolver;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where a pipeline's tables and checkpoints lie. */
public final class StorageLayout {
    private static final String CHECKPOINTS = "_checkpoints";

    private final PipelineSpec spec;
    private final StorageResolver resolver;
    private final Location storage;

    public StorageLayout(PipelineSpec spec, StorageResolver resolver) {
        this.spec = spec;
        this.resolver = resolver;
        this.storage = spec.origin().check("storage", () -> resolve(spec.storage()));
    }

    Location resolve(String address) {
        return resolver.resolve(address, spec.folder());
    }

    Location table(String name) {
        return storage.child(name.replace('.', '/'));
    }

    Location table(TableSpec table) {
        String path = table.output().path();
        return path == null ? table(table.name()) : table.origin().check("path", () -> resolve(path));
    }

    public Location quarantine(TableSpec table) {
        Location main = table(table);
        return new Location(main.storage(), main.key() + TableSpec.QUARANTINE_SUFFIX);
    }

    public Location checkpoint(TableSpec table) {
        String path = table.output().checkpointLocation();
        return path == null
                ? storage.child(CHECKPOINTS).child(table.name().replace('.', '/'))
                : table.origin().check("checkpointLocation", () -> resolve(path));
    }

    /** The checkpoints of some tables, and of all others in the storage if tables can be defined elsewhere. */
    public Collection<Location> checkpoints(List<TableSpec> tables) {
        Map<String, Location> folders = new TreeMap<>();
        Consumer<Location> add = folder -> folders.put(folder.toString(), folder);
        tables.stream().map(this::checkpoint).forEach(add);
        if (spec.openEnded()) {
            storedCheckpoints().forEach(add);
        }
        return folders.values();
    }

    /** The names of the tables that have run in the storage, but are not among these. */
    public List<String> orphans(List<TableSpec> tables) {
        Set<String> known =
                tables.stream().map(table -> checkpoint(table).toString()).collect(toSet());
        return storedCheckpoints().stream()
                .filter(folder -> !known.contains(folder.toString()))
                .map(folder -> storage.child(CHECKPOINTS).routeTo(folder).replace('/', '.'))
                .toList();
    }

    private List<Location> storedCheckpoints() {
        return storage.child(CHECKPOINTS).list().stream()
                .flatMap(file -> OwnershipFile.checkpointOf(storage.locate(file)).stream())
                .toList();
    }

    Inbox inbox(TableSpec table, SourceSpec.FromFiles files) {
        return table.origin().check("from.files.path", () -> {
            FilePattern pattern = new FilePattern(files.path());
            return new Inbox(resolve(pattern.folder()), pattern);
        });
    }

    public @Nullable Location capture(TableSpec table, SourceSpec.FromHub hub) {
        String address = hub instanceof SourceSpec.FromEventHubs eventHub ? eventHub.capture() : null;
        return address == null ? null : table.origin().check("from.eventHubs.capture", () -> resolve(address));
    }

    private record Claim(Location location, TableSpec table, String key, String what) {}

    /** Refuses two things in one place, and an inbox that would take in Silt's own files. */
    void requireApart(List<TableSpec> tables) {
        List<Claim> claims = new ArrayList<>();
        for (TableSpec table : tables) {
            for (Claim claim : List.of(
                    new Claim(table(table), table, "path", "folder"),
                    new Claim(quarantine(table), table, "path", "quarantine table"),
                    new Claim(checkpoint(table), table, "checkpointLocation", "checkpoint"))) {
                claims.forEach(earlier -> requireApart(earlier, claim));
                claims.add(claim);
            }
        }
        for (TableSpec table : tables) {
            for (SourceSpec.FromFiles files : table.from().files()) {
                claims.stream()
                        .filter(claim -> inbox(table, files).folder().contains(claim.location()))
                        .findFirst()
                        .ifPresent(claim -> {
                            throw table.origin()
                                    .invalid(
                                            "from.files.path",
                                            "the %s of %s lies inside this folder, and would be read as input. Give the files a folder of their own"
                                                    .formatted(
                                                            claim.what(),
                                                            claim.table().name()));
                        });
            }
        }
    }

    private static void requireApart(Claim earlier, Claim claim) {
        // Spark users often keep a checkpoint in a hidden folder of its table, which VACUUM leaves alone.
        boolean hiddenInside = claim.what().equals("checkpoint")
                && claim.table().equals(earlier.table())
                && earlier.location().routeTo(claim.location()).startsWith("_");
        if (!hiddenInside
                && (earlier.location().contains(claim.location())
                        || claim.location().contains(earlier.location()))) {
            throw claim.table()
                    .origin()
                    .invalid(
                            claim.key(),
                            "its %s, %s, overlaps the %s of %s, and they would corrupt each other. Give each a place of its own"
                                    .formatted(
                                            claim.what(),
                                            claim.location(),
                                            earlier.what(),
                                            earlier.table().name()));
        }
    }
}
