package io.silt.internal.delta.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.silt.SiltException;
import io.silt.internal.schema.Column;
import io.silt.internal.schema.DataType;
import io.silt.internal.schema.Schema;
import io.silt.internal.schema.TypeParser;
import io.silt.internal.util.Json;
import java.io.UncheckedIOException;
import java.util.stream.Stream;

/** Delta's JSON form of a schema. */
public final class SchemaJson {
    private SchemaJson() {}

    public static String write(Schema schema) {
        return write(schema, "{}");
    }

    /** Fields that an earlier form has keep its metadata, such as their comments. */
    static String write(Schema schema, String earlier) {
        return Json.write(toJson(schema, Json.parse(earlier)));
    }

    public static Schema read(String json) {
        return (Schema) fromJson(Json.parse(json), "/name", "");
    }

    public static boolean hasColumns(String json) {
        try {
            return !Json.parse(json).path("fields").isEmpty();
        } catch (UncheckedIOException notJson) {
            return false;
        }
    }

    /** Like {@link #read}, with the names that column mapping gives the fields in the files. */
    static Schema readPhysical(String json) {
        return (Schema) fromJson(Json.parse(json), "/metadata/delta.columnMapping.physicalName", "");
    }

    /** The names of the features through which the fields constrain their values. */
    static Stream<String> columnRules(String json) {
        JsonNode schema = Json.parse(json);
        return Stream.of(
                        schema.findValues("nullable").contains(BooleanNode.FALSE) ? "NOT NULL" : "",
                        schema.findValue("delta.invariants") != null ? "invariants" : "",
                        schema.findValue("delta.generationExpression") != null ? "generatedColumns" : "")
                .filter(rule -> !rule.isEmpty());
    }

    private static JsonNode toJson(DataType type, JsonNode earlier) {
        ObjectNode json = Json.object();
        if (type instanceof Schema struct) {
            ArrayNode fields = json.put("type", "struct").putArray("fields");
            for (Column column : struct.columns()) {
                JsonNode before = earlier.path("fields")
                        .valueStream()
                        .filter(field -> field.path("name").asText().equalsIgnoreCase(column.name()))
                        .findFirst()
                        .orElseGet(Json::object);
                ObjectNode field = fields.addObject().put("name", column.name());
                field.set("type", toJson(column.type(), before.path("type")));
                field.put("nullable", true)
                        .set("metadata", before.has("metadata") ? before.path("metadata") : Json.object());
            }
        } else if (type instanceof DataType.ArrayOf array) {
            json.put("type", "array").set("elementType", toJson(array.element(), earlier.path("elementType")));
            json.put("containsNull", true);
        } else if (type instanceof DataType.MapOf map) {
            json.put("type", "map").set("keyType", toJson(map.key(), earlier.path("keyType")));
            json.set("valueType", toJson(map.value(), earlier.path("valueType")));
            json.put("valueContainsNull", true);
        } else {
            return TextNode.valueOf(type.toString());
        }
        return json;
    }

    private static DataType fromJson(JsonNode json, String name, String column) {
        if (json.isTextual()) {
            return primitive(json.asText(), column);
        }
        return switch (json.path("type").asText()) {
            case "array" -> new DataType.ArrayOf(fromJson(json.path("elementType"), name, column));
            case "map" ->
                new DataType.MapOf(
                        fromJson(json.path("keyType"), name, column), fromJson(json.path("valueType"), name, column));
            case "udt" -> fromJson(json.path("sqlType"), name, column);
            default ->
                new Schema(json.path("fields")
                        .valueStream()
                        .map(field -> new Column(
                                field.at(name).asText(),
                                fromJson(
                                        field.path("type"),
                                        name,
                                        field.path("name").asText())))
                        .toList());
        };
    }

    private static DataType primitive(String name, String column) {
        try {
            return switch (name) {
                case "timestamp_ntz" -> DataType.Primitive.TIMESTAMP;
                case "void" -> DataType.Primitive.STRING;
                default -> TypeParser.stored(name);
            };
        } catch (IllegalArgumentException e) {
            throw new SiltException(
                    "The table's column '%s' is of type %s, which Silt cannot read.".formatted(column, name), e);
        }
    }
}
