package io.silt.internal.operator.parse;

import static io.silt.internal.sql.Sql.literal;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.silt.internal.pipeline.step.ParseSpec;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.Schema;
import io.silt.internal.util.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The text that one producer puts around its values. Where the extracted values, put back into it, give the body again,
 * that one comparison stands for all of {@link VectorizedParser}' checks of keys, nesting and spelling.
 *
 * @param end the text after the last value
 */
record RecordTemplate(List<Slot> slots, String end) {
    /** A value and the text before it. Quotes count as text. */
    record Slot(String before, Column column, boolean quoted) {}

    /** The template of most of some bodies, if they have one. */
    static Optional<RecordTemplate> sharedBy(List<String> bodies, Schema columns) {
        return bodies.stream()
                .flatMap(body -> of(body, columns).stream())
                .collect(groupingBy(template -> template, counting()))
                .entrySet()
                .stream()
                .filter(template -> isMost(template.getValue(), bodies.size()))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    /** Whether a template fits enough rows to make up for parsing the others twice. */
    static boolean isMost(long fitting, long all) {
        return 4 * fitting >= 3 * all;
    }

    private static Optional<RecordTemplate> of(String body, Schema columns) {
        List<JsonValue> values;
        try {
            values = JsonValue.parseAll(body, new AtomicInteger());
        } catch (IOException malformed) {
            return Optional.empty();
        }
        if (values.size() != 1 || !values.get(0).isObject() || body.contains("\\")) {
            return Optional.empty();
        }
        List<Column> unused = new ArrayList<>(columns.columns());
        List<Slot> slots = new ArrayList<>();
        int position = 0;
        for (Map.Entry<String, JsonValue> member : values.get(0).members()) {
            Optional<Column> column = columns.find(member.getKey())
                    .filter(found ->
                            found.name().equals(member.getKey()) && found.type().isFlat());
            if (column.isEmpty() || !unused.remove(column.get())) {
                return Optional.empty();
            }
            JsonValue value = member.getValue();
            int quote = value.isString() ? 1 : 0;
            slots.add(new Slot(body.substring(position, value.start() + quote), column.get(), value.isString()));
            position = value.end() - quote;
        }
        return slots.isEmpty() ? Optional.empty() : Optional.of(new RecordTemplate(slots, body.substring(position)));
    }

    /** Like {@link VectorizedParser#typed}, where a record is usual only if it fits this template. */
    String typed(String texts, ParseSpec spec) {
        ObjectNode structure = Json.object();
        List<String> pieces = new ArrayList<>();
        List<String> values = new ArrayList<>();
        // Without an escape, a string's content is its text, and holds no quote that could pass for the template's.
        List<String> checks = new ArrayList<>(List.of("NOT contains(_silt_text, '\\')"));
        for (Slot slot : slots) {
            Column column = slot.column;
            VectorizedTyper typer = new VectorizedTyper(spec, column);
            String text = "_silt_values." + column.sql();
            structure.put(column.name(), "VARCHAR");
            pieces.add(literal(slot.before));
            pieces.add(slot.quoted ? text : "coalesce(" + text + ", 'null')");
            values.add((slot.quoted ? typer.valueOfString(text, column.type()) : typer.value(text, column.type(), 0))
                    + " AS " + column.sql());
            checks.add("(%s IS NOT NULL%s)".formatted(column.sql(), slot.quoted ? "" : " OR " + text + " IS NULL"));
        }
        spec.columns().columns().stream()
                .filter(column -> !structure.has(column.name()))
                .forEach(absent -> values.add("NULL AS " + absent.sql()));
        return """
                SELECT %s, NULL::VARCHAR AS _rescued, _silt, true AS _silt_picked,
                    coalesce(concat(%s, %s) = _silt_text AND %s, false) AS _silt_usual
                FROM (SELECT *, %s FROM (SELECT *, try(json_transform(_silt_text, %s)) AS _silt_values FROM (%s)))""".formatted(
                        spec.columns().casts(),
                        String.join(", ", pieces),
                        literal(end),
                        String.join(" AND ", checks),
                        String.join(", ", values),
                        literal(Json.write(structure)),
                        VectorizedParser.shallow(texts));
    }
}
