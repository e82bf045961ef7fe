package io.silt.internal.source.file;

import io.silt.SiltException;
import io.silt.internal.pipeline.source.FilePattern;
import io.silt.internal.storage.Location;
import io.silt.internal.storage.StoredObject;
import java.nio.file.Files;
import java.util.List;

/** The files below a folder that are input. */
public record Inbox(Location folder, FilePattern pattern) {
    List<StoredObject> list() {
        if (folder.storage()
                .localFile(folder.key())
                .filter(path -> !Files.isDirectory(path))
                .isPresent()) {
            throw new SiltException(folder + " is not a folder. Create it, or correct 'files.path'.");
        }
        // As in Spark, a name that starts with . or _ is a file still being written, or bookkeeping.
        return folder.list().stream()
                .filter(file -> !folder.relativize(file).matches("(?s)(.*/)?[._].*"))
                .filter(file -> pattern.matches(folder.relativize(file)))
                .toList();
    }
}
