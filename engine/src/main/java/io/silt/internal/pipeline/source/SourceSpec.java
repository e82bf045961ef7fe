package io.silt.internal.pipeline.source;

import static java.util.stream.Collectors.joining;

import io.silt.SiltException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where a table's rows come from. */
public sealed interface SourceSpec {
    /** A new kind of source adds a method here, and the compiler then names every place that must handle it. */
    interface DirectVisitor<T> {
        T table(FromTable source);

        T files(FromFiles source);
    }

    /** The same for a new kind of hub. */
    interface HubVisitor<T> {
        T eventHubs(FromEventHubs source);

        T kafka(FromKafka source);
    }

    /** The source as messages name it. */
    String title();

    /** The single sources that this stands for. */
    default List<SourceSpec> parts() {
        return List.of(this);
    }

    /** The sources of a table with steps, whose hubs have been given tables of their own. */
    default List<Direct> directParts() {
        return parts().stream().map(Direct.class::cast).toList();
    }

    /** A source that a query reads itself, in batches. The other family is {@link FromHub}. */
    sealed interface Direct extends SourceSpec {
        <T> T accept(DirectVisitor<T> visitor);
    }

    default List<FromFiles> files() {
        return parts().stream()
                .filter(FromFiles.class::isInstance)
                .map(FromFiles.class::cast)
                .toList();
    }

    /** Several sources, whose columns are matched by name. */
    record Union(List<SourceSpec> parts) implements SourceSpec {
        private static final int MAX_PARTS = 100;

        public Union {
            parts = List.copyOf(parts);
            if (parts.size() > MAX_PARTS || Set.copyOf(parts).size() < parts.size()) {
                throw new IllegalArgumentException("give up to " + MAX_PARTS + " sources, and each once");
            }
            if (parts.stream()
                    .anyMatch(part ->
                            part instanceof FromTable table && table.reading().changeFeed())) {
                throw new IllegalArgumentException("a change feed must be a table's only source");
            }
        }

        @Override
        public String title() {
            return parts.stream().map(SourceSpec::title).collect(joining(" and "));
        }
    }

    /** A Delta table. */
    record FromTable(String table, Naming naming, TableReading reading) implements Direct {
        /** What {@code table} is. */
        public enum Naming {
            /** The name of a table of the pipeline. */
            DEFINED,
            /** That, or the name of any table in its storage. */
            IN_STORAGE,
            PATH
        }

        public FromTable(String table) {
            this(table, Naming.DEFINED, TableReading.PLAIN);
        }

        @Override
        public <T> T accept(DirectVisitor<T> visitor) {
            return visitor.table(this);
        }

        @Override
        public String title() {
            return table;
        }
    }

    /** Files that arrive in a folder. */
    record FromFiles(
            String path,
            @Nullable Integer maxFilesPerTrigger,
            @Nullable Format format) implements Direct {
        /** What the files are. Without one, each is JSON or CSV, as its name and beginning show. */
        public enum Format {
            JSON,
            CSV,
            PARQUET,
            AVRO
        }

        /** Whether the files become raw rows of text. */
        public boolean isText() {
            return format != Format.PARQUET && format != Format.AVRO;
        }

        @Override
        public <T> T accept(DirectVisitor<T> visitor) {
            return visitor.files(this);
        }

        @Override
        public String title() {
            return "files in " + path;
        }
    }

    /** A partitioned stream of events, which land in a table as they came. */
    sealed interface FromHub extends SourceSpec {
        int DEFAULT_MAX_EVENTS = 100_000;

        <T> T accept(HubVisitor<T> visitor);

        String name();

        /** What a landing table notes, to keep to this stream for life. */
        String identity();

        StartingPosition startingPosition();

        int maxEventsPerTrigger();

        boolean failOnDataLoss();
    }

    /** A Kafka topic, by its {@code name}. */
    record FromKafka(
            String name,
            KafkaConnection connection,
            StartingPosition startingPosition,
            int maxEventsPerTrigger,
            boolean failOnDataLoss)
            implements FromHub {
        public static final String IDENTITY_PREFIX = "kafka:";

        public FromKafka {
            if (!name.matches("[\\w.-]{1,249}")) {
                throw new IllegalArgumentException("'topic' is one name, of letters, digits, '.', '_' and '-'");
            }
        }

        @Override
        public String identity() {
            return IDENTITY_PREFIX + name;
        }

        @Override
        public String title() {
            return "the Kafka topic '" + name + "'";
        }

        @Override
        public <T> T accept(HubVisitor<T> visitor) {
            return visitor.kafka(this);
        }
    }

    /**
     * An event hub.
     *
     * @param connection the name of the setting that says how to connect
     * @param consumerGroup the group for Silt's own reads, which cannot be the trigger's
     * @param capture the address of the hub's Capture files
     */
    record FromEventHubs(
            String name,
            String connection,
            String consumerGroup,
            StartingPosition startingPosition,
            int maxEventsPerTrigger,
            boolean failOnDataLoss,
            @Nullable String capture)
            implements FromHub {
        public static final String DEFAULT_CONNECTION = "EventHub";
        public static final String DEFAULT_CONSUMER_GROUP = "$Default";

        public FromEventHubs {
            // A connection string pasted here would otherwise be echoed in errors.
            if (!connection.matches("[\\w.:-]+")) {
                throw new IllegalArgumentException(
                        "'connection' is the name of a setting, such as EventHub, and not its value");
            }
        }

        /** The first of some sources that the trigger of a hub delivers to. Others with its name and connection get the same events. */
        public static FromEventHubs ofTrigger(String hub, List<SourceSpec> sources) {
            Map<String, FromEventHubs> byConnection = new HashMap<>();
            for (SourceSpec source : sources) {
                if (source instanceof FromEventHubs from && from.name().equalsIgnoreCase(hub)) {
                    byConnection.putIfAbsent(from.connection(), from);
                }
            }
            // Hubs in two namespaces can share a name, and the trigger listens on the default connection.
            if (byConnection.containsKey(DEFAULT_CONNECTION)) {
                byConnection.keySet().retainAll(Set.of(DEFAULT_CONNECTION));
            }
            if (byConnection.size() > 1) {
                throw new SiltException("Several connections have a hub '" + hub
                        + "', and none is the trigger's. Give that one 'connection: " + DEFAULT_CONNECTION + "'.");
            }
            return byConnection.values().stream()
                    .findFirst()
                    .orElseThrow(() -> new SiltException("No table of the pipeline reads the event hub '" + hub
                            + "', so its events have nowhere to go. Add one with from: {eventHubs: {name: " + hub
                            + "}}."));
        }

        @Override
        public String identity() {
            return name.toLowerCase(Locale.ROOT);
        }

        @Override
        public String title() {
            return "the event hub '" + name + "'";
        }

        @Override
        public <T> T accept(HubVisitor<T> visitor) {
            return visitor.eventHubs(this);
        }
    }
}
