package io.silt.internal.delta.protocol;

import static java.util.Objects.requireNonNullElse;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A table at one version, without its files.
 *
 * @param metadata null while the table does not exist
 * @param txnVersions the latest {@code txn} version of each application id
 */
public record Snapshot(
        long version, @Nullable TableMetadata metadata, Protocol protocol, Map<String, Long> txnVersions) {
    public static final Snapshot ABSENT = new Snapshot(-1, null, Protocol.BASIC, Map.of());

    public boolean exists() {
        return metadata != null;
    }

    public OptionalLong txnVersion(String id) {
        Long version = txnVersions.get(id);
        return version == null ? OptionalLong.empty() : OptionalLong.of(version);
    }

    public Optional<String> property(String key) {
        return Optional.ofNullable(metadata).map(table -> table.properties().get(key));
    }

    public Snapshot with(TableMetadata other) {
        return new Snapshot(version, other, protocol, txnVersions);
    }

    public Snapshot then(LogEntry commit) {
        Map<String, Long> merged = new HashMap<>(txnVersions);
        merged.putAll(commit.txnVersions());
        return new Snapshot(
                commit.version(),
                commit.metadata() == null ? metadata : commit.metadata(),
                requireNonNullElse(commit.protocol(), protocol),
                Collections.unmodifiableMap(merged));
    }
}
