package io.silt.internal.delta.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.util.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The actions of one version of a table, or of a log checkpoint.
 *
 * @param info Delta's {@code commitInfo}, which may be empty
 * @param newData those of {@code added} that hold new rows, and not rows that a compaction moved
 * @param removedData likewise, those of {@code removed} whose rows were updated or deleted
 * @param changeFiles if there are any, they alone say which rows changed
 */
public record LogEntry(
        long version,
        JsonNode info,
        @Nullable TableMetadata metadata,
        @Nullable Protocol protocol,
        List<DataFile> added,
        List<DataFile> newData,
        List<DataFile> removed,
        List<DataFile> removedData,
        List<DataFile> changeFiles,
        Map<String, Long> txnVersions) {

    public static LogEntry parse(long version, byte[] content) {
        Builder builder = new Builder();
        lines(content).map(Json::parse).forEach(builder::add);
        return builder.build(version);
    }

    public static Stream<String> lines(byte[] content) {
        return new String(content, UTF_8).lines().filter(line -> !line.isBlank());
    }

    public String operation() {
        return info.path("operation").asText();
    }

    /** Whether it is a {@link PendingCommit.Kind#DELETE} of Silt's. */
    public boolean isHousekeeping() {
        return operation().equals("DELETE") && info.path("engineInfo").asText().equals("Silt");
    }

    /** Whether it is a {@link PendingCommit.Kind#EXPIRE}. */
    public boolean isExpiry() {
        return isHousekeeping() && info.path("operationParameters").has("retention");
    }

    /** Collects actions one at a time. */
    public static final class Builder {
        private JsonNode info = Json.object();
        private @Nullable TableMetadata metadata;
        private @Nullable Protocol protocol;
        private final List<DataFile> added = new ArrayList<>();
        private final List<DataFile> newData = new ArrayList<>();
        private final List<DataFile> removed = new ArrayList<>();
        private final List<DataFile> removedData = new ArrayList<>();
        private final List<DataFile> changeFiles = new ArrayList<>();
        private final Map<String, Long> txnVersions = new HashMap<>();

        public void add(JsonNode action) {
            if (action.hasNonNull("add")) {
                file(action.path("add"), added, newData);
            } else if (action.hasNonNull("remove")) {
                file(action.path("remove"), removed, removedData);
            } else if (action.hasNonNull("cdc")) {
                changeFiles.add(DataFile.parse(action.path("cdc")));
            } else if (action.hasNonNull("txn")) {
                txnVersions.put(
                        action.at("/txn/appId").asText(),
                        action.at("/txn/version").asLong());
            } else if (action.hasNonNull("metaData")) {
                metadata = TableMetadata.parse(action.path("metaData"));
            } else if (action.hasNonNull("protocol")) {
                protocol = Protocol.parse(action.path("protocol"));
            } else if (action.hasNonNull("commitInfo")) {
                info = action.path("commitInfo");
            }
        }

        private static void file(JsonNode action, List<DataFile> all, List<DataFile> changingData) {
            DataFile file = DataFile.parse(action);
            all.add(file);
            if (action.path("dataChange").asBoolean(true)) {
                changingData.add(file);
            }
        }

        public LogEntry build(long version) {
            return new LogEntry(
                    version, info, metadata, protocol, added, newData, removed, removedData, changeFiles, txnVersions);
        }
    }
}
