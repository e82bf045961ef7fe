package io.silt.internal.operator.parse;

import static io.silt.internal.sql.Sql.commas;
import static io.silt.internal.sql.Sql.literal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.operator.FallibleQuery;
import io.silt.internal.operator.Probe;
import io.silt.internal.operator.Quarantine;
import io.silt.internal.operator.RowStep;
import io.silt.internal.operator.Tray;
import io.silt.internal.pipeline.step.ParseSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.RawTables;
import io.silt.internal.schema.Schema;
import io.silt.internal.schema.TypeParser;
import io.silt.internal.sql.JavaValues;
import io.silt.internal.sql.Lineage;
import io.silt.internal.sql.QueryException;
import io.silt.internal.sql.Session;
import io.silt.internal.sql.Sql;
import io.silt.internal.util.Json;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/** Turns JSON bodies into typed rows. DuckDB does the usual shape; the rest takes a slower way through Java. */
public final class Parse implements RowStep {
    public static final String RESCUED = "_rescued";

    private static final int TEMPLATE_SAMPLE = 32;
    private static final int LEAST_FOR_TEMPLATE = 200;
    private static final String EVENT = "(%s >> %s << %2$s)".formatted(Lineage.ROW, Lineage.RECORD_BITS);

    private final ParseSpec spec;
    private final Schema schema;
    private final String bytes;
    private final String lineage;
    private final RecordCutter records;
    private final Function<JsonValue, RecordTyper.Typed> typer;
    private final @Nullable RecordFilter filter;
    private final UsualRecords usual;
    // Only a guess, kept from batch to batch: each record is checked against it.
    private volatile @Nullable RecordTemplate template;

    public Parse(ParseSpec spec, Schema input, boolean keepsSource, @Nullable RecordFilter filter) {
        this.filter = filter;
        this.usual = new UsualRecords(spec, filter);
        Column body = input.find(RawTables.BODY)
                .filter(column ->
                        column.type() == DataType.Primitive.BINARY || column.type() == DataType.Primitive.STRING)
                .orElseThrow(() -> new IllegalArgumentException(
                        "there is no column 'body' to parse. The source has: " + String.join(", ", input.names())));
        requireStringKeys(spec.columns());
        this.spec = spec;
        this.schema = ((Schema) stored(spec.columns())).plus(List.of(new Column(RESCUED, DataType.Primitive.STRING)));
        this.bytes = body.type() == DataType.Primitive.BINARY ? body.sql() : "encode(" + body.sql() + ")";
        this.lineage = "{row_id: record.row_id, arrival: " + Lineage.ARRIVAL
                + (keepsSource ? ", source: " + Lineage.COLUMN + ".source}" : "}");
        this.records = spec.format() == ParseSpec.Format.CSV
                ? new CsvRecords(spec.columns(), spec.decimalMark())
                : new JsonRecords(spec.records());
        this.typer = RecordTyper.ofRecords(spec);
    }

    private static DataType stored(DataType type) {
        return TypeParser.stored(type.sql());
    }

    private static void requireStringKeys(DataType type) {
        if (type instanceof Schema struct) {
            struct.columns().forEach(field -> requireStringKeys(field.type()));
        } else if (type instanceof DataType.ArrayOf array) {
            requireStringKeys(array.element());
        } else if (type instanceof DataType.MapOf map) {
            if (map.key() != DataType.Primitive.STRING) {
                throw new IllegalArgumentException(
                        "the keys of a JSON object are strings, so declare map<string," + map.value() + ">");
            }
            requireStringKeys(map.value());
        }
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public String apply(String rows, Tray tray) {
        Session session = tray.session();
        if (spec.format() == ParseSpec.Format.CSV) {
            return session.materialize(parseSlowly(rows, tray)).query();
        }
        List<String> parsed = new ArrayList<>();
        Optional<String> rest = Optional.of(rows);
        if (spec.records() == null && filter == null && tray.size() >= LEAST_FOR_TEMPLATE) {
            rest = parseUniform(rows, parsed, tray);
        }
        if (spec.records() == null && rest.isPresent()) {
            rest = parseUsual(rest.get(), UsualRecords.texts(rest.get(), bytes), parsed, tray);
        }
        if (rest.isPresent()) {
            String elements = session.materialize(usual.elements(UsualRecords.texts(rest.get(), bytes)))
                    .query();
            rest = parseUsual(rest.get(), elements, parsed, tray);
            tray.cutInto("SELECT %s AS row_id, encode(%s) AS body FROM (%s)%s"
                    .formatted(
                            Lineage.ROW,
                            UsualRecords.TEXT,
                            elements,
                            rest.map(others -> " WHERE " + EVENT + " NOT IN (SELECT " + Lineage.ROW + " FROM (" + others
                                            + "))")
                                    .orElse("")));
        }
        rest.ifPresent(others ->
                parsed.add(session.materialize(parseSlowly(others, tray)).query()));
        return Sql.unionAll(parsed);
    }

    /** Adds the events that fit the template of most, and returns the others. */
    private Optional<String> parseUniform(String events, List<String> parsed, Tray tray) {
        Session session = tray.session();
        String texts = UsualRecords.texts(events, bytes);
        RecordTemplate guess = Optional.ofNullable(template)
                .or(() -> RecordTemplate.sharedBy(
                        session.list(
                                "SELECT CASE WHEN strlen(%1$s) < 10000 THEN %1$s ELSE '' END FROM (%2$s) LIMIT %3$s"
                                        .formatted(UsualRecords.TEXT, texts, TEMPLATE_SAMPLE),
                                row -> row.getString(1)),
                        spec.columns()))
                .orElse(null);
        if (guess == null) {
            return Optional.of(events);
        }
        Session.Table typed = session.materialize(guess.typed(texts, spec));
        Optional<String> rest = settle(events, typed, parsed, tray);
        boolean fitsMost = rest.isEmpty()
                || RecordTemplate.isMost(
                        session.number("SELECT count(*) FROM " + typed + " WHERE " + UsualRecords.USUAL)
                                .orElseThrow(),
                        typed.rows());
        template = fitsMost ? guess : null;
        return rest;
    }

    /** Adds the events whose records all have the usual shape, and returns the others. */
    private Optional<String> parseUsual(String events, String texts, List<String> parsed, Tray tray) {
        Session.Table typed;
        try {
            typed = tray.session().materialize(usual.typed(texts));
        } catch (QueryException failure) {
            if (filter == null || !failure.isCausedByValue()) {
                throw failure;
            }
            // TRY lets a few errors of 'where' through, such as an unknown time zone.
            return Optional.of(events);
        }
        return settle(events, typed, parsed, tray);
    }

    /** Adds the records that DuckDB was sure of, and returns the events with one that it was not. */
    private Optional<String> settle(String events, Session.Table typed, List<String> parsed, Tray tray) {
        Session session = tray.session();
        String unusual = "SELECT " + EVENT + " FROM " + typed + " WHERE NOT " + UsualRecords.USUAL;
        boolean allUsual = session.number(unusual + " LIMIT 1").isEmpty();
        String settled = " FROM " + typed + " WHERE " + (allUsual ? "true" : EVENT + " NOT IN (" + unusual + ")");
        if (filter != null) {
            tray.tally()
                    .filter(session.number("SELECT count(*)" + settled + " AND NOT " + UsualRecords.PICKED)
                            .orElseThrow());
        }
        parsed.add("SELECT " + commas(schema.columns(), Column::sql) + ", " + Lineage.COLUMN + settled + " AND "
                + UsualRecords.PICKED);
        return allUsual
                ? Optional.empty()
                : Optional.of("FROM (" + events + ") WHERE " + Lineage.ROW + " IN (" + unusual + ")");
    }

    private String parseSlowly(String rows, Tray tray) {
        Session session = tray.session();
        Session.Table events =
                session.materialize("SELECT " + bytes + " AS body, " + Lineage.COLUMN + " FROM (" + rows + ")");
        String cut = session.load(
                "row_id BIGINT, body BLOB, packed VARCHAR, reason VARCHAR, detail VARCHAR",
                appender -> session.forEach("SELECT " + Lineage.ROW + ", body FROM " + events, event -> {
                    byte[] body = (byte[]) requireNonNullElse(JavaValues.plain(event.getObject(2)), new byte[0]);
                    long id = event.getLong(1);
                    for (RecordCutter.Part part : records.cut(body)) {
                        append(appender.beginRow().append(id++), part).endRow();
                    }
                }));
        tray.cutInto("SELECT row_id, body FROM " + cut);
        String parts =
                "SELECT packed, reason, detail, record.body, %s AS _silt FROM %s record JOIN %s ON %s = record.row_id >> %s << %5$s"
                        .formatted(lineage, cut, events, Lineage.ROW, Lineage.RECORD_BITS);
        for (Quarantine.Reason reason : List.of(Quarantine.Reason.MALFORMED, Quarantine.Reason.TOO_LARGE)) {
            tray.reject(parts, "reason = " + literal(reason.toString()), reason, "detail");
        }
        return "SELECT _silt_record.*, _silt FROM (SELECT %s AS _silt_record, _silt FROM (%s))"
                .formatted(
                        JavaValues.unpack("packed", schema),
                        picked("FROM (" + parts + ") WHERE packed IS NOT NULL", tray));
    }

    private String picked(String records, Tray tray) {
        if (filter == null) {
            return records;
        }
        String picks = filter.picks("decode(body)");
        Session.Table judged = tray.materialize(
                "parse.where",
                FallibleQuery.of(
                        some -> "SELECT *, " + picks + " AS picked FROM (" + some + ")",
                        Probe.over(UnaryOperator.identity(), List.of())),
                records);
        tray.reject(
                judged.query(),
                "picked IS NULL",
                Quarantine.Reason.MALFORMED,
                "'parse.where fails on this record. Use TRY_CAST where a value may not convert.'");
        tray.tally()
                .filter(tray.session()
                        .number("SELECT count(*) FROM " + judged + " WHERE NOT picked")
                        .orElseThrow());
        return "FROM " + judged + " WHERE picked";
    }

    private DuckDBAppender append(DuckDBAppender row, RecordCutter.Part part) throws SQLException {
        if (part instanceof RecordCutter.Broken broken) {
            return row.append(broken.content())
                    .appendNull()
                    .append(broken.reason().toString())
                    .append(broken.detail());
        }
        JsonValue object = ((RecordCutter.Whole) part).object();
        RecordTyper.Typed typed = typer.apply(object);
        ObjectNode packed = ((ObjectNode) JavaValues.pack(typed.value())).put(RESCUED, typed.rest());
        return row.append(object.text().getBytes(UTF_8))
                .append(Json.write(packed))
                .appendNull()
                .appendNull();
    }
}
