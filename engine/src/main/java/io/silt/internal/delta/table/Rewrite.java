package io.silt.internal.delta.table;

import io.silt.internal.delta.protocol.DataFile;
import java.util.List;

/** The files that leave a table, new ones with those of their rows that stay, and those for the change feed. */
public record Rewrite(List<DataFile> replaced, List<DataFile> kept, List<DataFile> changes) {
    public static Rewrite dropping(List<DataFile> files) {
        return new Rewrite(files, List.of(), List.of());
    }
}
