package io.silt.internal.pipeline.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.silt.InvalidPipelineException;
import io.silt.internal.format.TextStreams;
import io.silt.internal.pipeline.PipelineSpec;
import io.silt.internal.pipeline.Settings;
import io.silt.internal.pipeline.TableSpec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;

/** Reads a pipeline file into the model. */
public final class PipelineFile {
    private PipelineFile() {}

    /** Reads a file, loading the classes that it names from {@code userCode}. */
    public static PipelineSpec read(Path file, Settings settings, ClassLoader userCode) {
        YamlValue document = YamlValue.document(compose(file), file.toString(), settings);
        YamlValue.Fields fields = document.fields("version", "storage", "tables");
        fields.optional("version").ifPresent(version -> version.oneOf("1"));
        List<TableSpec> tables = new ArrayList<>();
        fields.required("tables")
                .entries()
                .forEach((name, table) ->
                        tables.add(TableReader.read(name, table.definitionOf("table " + name), userCode)));
        Path folder = requireNonNull(file.toAbsolutePath().normalize().getParent());
        return new PipelineSpec(fields.required("storage").text(), folder, tables, false, document.origin());
    }

    /** Changes whenever the file's text does. */
    public static UUID digest(Path file) {
        return UUID.nameUUIDFromBytes(decode(file).getBytes(UTF_8));
    }

    private static Node compose(Path file) {
        String yaml = decode(file);
        try {
            return new Compose(LoadSettings.builder().build())
                    .composeString(yaml)
                    .orElseThrow(() -> invalid(file, 1, "the file is empty. A pipeline needs 'storage' and 'tables'."));
        } catch (MarkedYamlEngineException e) {
            int line =
                    e.getProblemMark().map(committed -> committed.getLine() + 1).orElse(1);
            String hint = e.getProblem().contains("TAB")
                    ? "Indent with spaces."
                    : "Check the indentation, and put quotes around values with ': ', '#', '{' or a leading '*'.";
            int hardSpace = yaml.indexOf('\u00A0');
            if (hardSpace >= 0) {
                hint = "Line " + lineOf(hardSpace, yaml)
                        + " has a non-breaking space, as text copied from a web page does. Retype it.";
            }
            throw invalid(file, line, "not valid YAML: " + e.getProblem() + ". " + hint);
        } catch (YamlEngineException e) {
            throw invalid(file, 1, "not valid YAML: " + e.getMessage() + ".");
        }
    }

    private static String decode(Path file) {
        try (InputStream text = TextStreams.asUtf8(Files.newInputStream(file))) {
            String yaml = new String(text.readAllBytes(), UTF_8);
            int broken = yaml.indexOf('\uFFFD');
            if (broken >= 0) {
                throw invalid(file, lineOf(broken, yaml), "the text is not UTF-8. Save the file as UTF-8.");
            }
            return yaml.replace("\r\n", "\n").replace('\r', '\n');
        } catch (NoSuchFileException e) {
            throw new InvalidPipelineException(file + ": there is no such file.");
        } catch (IOException e) {
            throw new InvalidPipelineException(file + ": cannot read the file: " + e.getMessage());
        }
    }

    private static long lineOf(int index, String text) {
        return text.substring(0, index + 1).lines().count();
    }

    private static InvalidPipelineException invalid(Path file, long line, String problem) {
        return new InvalidPipelineException(file + ":" + line + ": " + problem);
    }
}
