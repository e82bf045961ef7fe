package io.silt.internal.pipeline;

import static java.util.stream.Collectors.joining;

import io.silt.InvalidPipelineException;
import io.silt.SiltException;
import io.silt.internal.storage.StorageException;
import java.time.DateTimeException;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a definition was written, for error messages.
 *
 * @param subject what is defined, such as {@code table silver.readings}
 * @param lines the line of each key, by its dotted path; the empty path is the definition itself
 */
public record Origin(@Nullable String file, String subject, Map<String, Integer> lines) {
    /** Follows the path of a key whose text is a block of lines, to give the first of those. */
    public static final String BLOCK = "|";

    public static Origin inCode(String subject) {
        return new Origin(null, subject, Map.of());
    }

    /** An error at a key, or at the nearest enclosing one that was written. */
    public InvalidPipelineException invalid(String key, String problem) {
        String path = key;
        while (!path.isEmpty() && !lines.containsKey(path)) {
            path = path.substring(0, Math.max(0, path.lastIndexOf('.')));
        }
        String place = file == null ? "" : file + ":" + lines.getOrDefault(path, 1) + ": ";
        String what = Stream.of(subject, key).filter(part -> !part.isEmpty()).collect(joining(", "));
        return new InvalidPipelineException(
                place + (what.isEmpty() ? "" : what + ": ") + problem + (problem.matches("(?s).*[.?]") ? "" : "."));
    }

    /** An error in one line of a key's text, counted from 1. */
    public InvalidPipelineException invalid(String key, int line, String problem) {
        Integer first = lines.get(key + BLOCK);
        Origin there = first == null ? this : new Origin(file, subject, Map.of(key, first + line - 1));
        return there.invalid(key, "in its line " + line + ", " + problem);
    }

    /** Runs a check of one key, and turns its failure into an error there. */
    public <T> T check(String key, Supplier<T> check) {
        try {
            return check.get();
        } catch (InvalidPipelineException | StorageException e) {
            throw e;
        } catch (IllegalArgumentException | DateTimeException | SiltException e) {
            throw invalid(key, String.valueOf(e.getMessage()));
        }
    }
}
