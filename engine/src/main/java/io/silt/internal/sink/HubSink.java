package io.silt.internal.sink;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.literal;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.silt.internal.checkpoint.BatchRecord;
import io.silt.internal.checkpoint.PendingWrite;
import io.silt.internal.delta.protocol.DataFile;
import io.silt.internal.delta.protocol.SchemaJson;
import io.silt.internal.delta.table.DeltaTable;
import io.silt.internal.ingest.eventhubs.HubPublisher;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends each batch's rows to an event hub. A pending file stands for events that are not yet sent, and goes once they are. */
public final class HubSink implements AutoCloseable {
    /** The application property, beside the message id, by which a consumer can tell a repeat. */
    public static final String ID = "silt-id";

    private static final Logger LOG = LoggerFactory.getLogger(HubSink.class);
    private static final Schema EVENTS = Schema.of("id: string, body: string");

    private final DeltaTable outbox;
    private final Supplier<HubPublisher> connect;
    private @Nullable HubPublisher publisher;

    public HubSink(DeltaTable outbox, Supplier<HubPublisher> connect) {
        this.outbox = outbox;
        this.connect = connect;
    }

    /** Stores the events for the rows that a batch writes; empty if it writes none. */
    public Optional<PendingWrite> stage(BatchRecord batch, DeltaTable table, Schema schema, Session session) {
        String fields = commas(
                schema.columns(),
                column -> column.sql() + " := "
                        + (column.type() == DataType.Primitive.TIMESTAMP
                                ? Sql.isoText(column.sql())
                                : column.type() == DataType.Primitive.BINARY
                                        ? "to_base64(" + column.sql() + ")"
                                        : column.sql()));
        String events = "SELECT %s || row_number() OVER () AS id, to_json(struct_pack(%s))::VARCHAR AS body FROM (%s)"
                .formatted(
                        literal(batch.query().id() + ":" + batch.number() + ":"),
                        fields,
                        table.read(session, schema, batch.pendingFiles(BatchRecord.TABLE)));
        return outbox.write(session, EVENTS, events)
                .map(file -> new PendingWrite(
                        PendingWrite.Mode.APPEND, SchemaJson.write(EVENTS), List.of(), List.of(file), -1, null, null));
    }

    /** Call this only once the table has the batch. */
    public void publish(BatchRecord record, Session session) {
        for (DataFile file : record.pendingFiles(BatchRecord.EVENTS)) {
            if (outbox.locate(file).stat().isPresent()) {
                send(outbox.read(session, EVENTS, List.of(file)), session);
                outbox.locate(file).delete();
            }
        }
    }

    private void send(String events, Session session) {
        HubPublisher hub = publisher == null ? connect.get() : publisher;
        publisher = hub;
        try {
            session.forEach(events, row -> {
                byte[] body = row.getString(2).getBytes(UTF_8);
                if (!hub.tryAdd(body, ID, row.getString(1))) {
                    LOG.warn(
                            "The row {} of {} is in its table, but was not published: the hub takes no event of {} bytes.",
                            row.getString(1),
                            outbox.location(),
                            body.length);
                }
            });
            hub.flush();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public void close() {
        Optional.ofNullable(publisher).ifPresent(HubPublisher::close);
        publisher = null;
    }
}
