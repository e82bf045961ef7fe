package io.silt.stream;

import io.silt.internal.pipeline.yaml.Options;
import java.util.LinkedHashMap;
import java.util.Map;

/** Chooses a stream's source. Immutable. */
public final class DataStreamReader {
    private final Silt session;
    private final Map<String, String> options;

    DataStreamReader(Silt session, Map<String, String> options) {
        this.session = session;
        this.options = options;
    }

    /** Sets a key of the source as the pipeline file names it, such as {@code maxFilesPerTrigger}. */
    public DataStreamReader option(String key, Object value) {
        Map<String, String> all = new LinkedHashMap<>(options);
        all.put(key, value.toString());
        return new DataStreamReader(session, all);
    }

    /** The rows of a table, and then each one that is added. */
    public Dataset table(String name) {
        return new Dataset(session, Options.delta(option("table", name).options), true);
    }

    /** Like {@link #table}, for the Delta table at an address. */
    public Dataset delta(String path) {
        return new Dataset(session, Options.delta(option("path", path).options), true);
    }

    /** The files in a folder or matching a glob: text as raw rows to parse, or as the option {@code format} says. */
    public Dataset files(String path) {
        return new Dataset(session, Options.files(option("path", path).options), true);
    }

    /** The events of a hub, as raw rows to {@link Dataset#parseJson parse}. */
    public Dataset eventHubs(String name) {
        return new Dataset(session, Options.eventHubs(option("name", name).options), true);
    }

    /**
     * The records of a Kafka topic, as raw rows to {@link Dataset#parseJson parse}. It needs the option
     * {@code bootstrapServers}; a client property is an option such as {@code properties.security.protocol}.
     */
    public Dataset kafka(String topic) {
        return new Dataset(session, Options.kafka(option("topic", topic).options), true);
    }
}
