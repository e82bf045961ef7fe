package io.silt.internal.operator.process;

import io.silt.KeyedProcessor;
import io.silt.internal.schema.Schema;
import io.silt.internal.schema.TypeParser;

/**
 * A user's processor, with the columns that it declares.
 *
 * @param state has a column that nothing uses if the processor declares none, since a struct needs one
 */
public record Processor(KeyedProcessor code, Schema output, Schema state) {
    public Processor(KeyedProcessor code) {
        this(
                code,
                declared(code.columns()),
                declared(code.stateColumns().isBlank() ? "none boolean" : code.stateColumns()));
    }

    private static Schema declared(String columns) {
        return (Schema) TypeParser.stored("struct<" + columns + ">");
    }

    String name() {
        return code.getClass().getName();
    }
}
