package io.silt.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Uses the command-line archive away from the checkout. An unchecked build makes none. */
@EnabledIfSystemProperty(named = "silt.archive", matches = ".*")
@Timeout(120)
class ArchiveIT {
    @TempDir
    static Path folder;

    private static Path home;

    @BeforeAll
    static void unpack() throws IOException {
        Path archive = Path.of(System.getProperty("silt.archive"));
        Path programs = folder.resolve("my programs");
        try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("enablePosixFileAttributes", true));
                Stream<Path> entries = Files.walk(zip.getPath(""))) {
            for (Path entry : entries.filter(Files::isRegularFile).toList()) {
                Path file = programs.resolve(entry.toString());
                Files.createDirectories(file.getParent());
                Files.setPosixFilePermissions(Files.copy(entry, file), Files.getPosixFilePermissions(entry));
            }
        }
        home = programs.resolve(archive.getFileName().toString().replace(".zip", ""));
    }

    private static String bash(String script) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder("bash", "-c", script, "bash", home.toString())
                .directory(folder.toFile())
                .redirectErrorStream(true);
        builder.environment().put("LC_ALL", "C");
        Process shell = builder.start();
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertThat(shell.waitFor()).as(output).isZero();
        return output;
    }

    @Test
    void runsTheDemoThroughALinkInAFolderWhoseNameIsNotAscii() throws IOException, InterruptedException {
        assertThat(bash("ln -s \"$1/bin/silt\" silt && ./silt demo --dir $'d\\303\\251mo'"))
                .containsPattern("2025-03-01T10:40:00Z +2025-03-01T10:45:00Z +pump-1 +\\d+")
                .contains("  silt sql démo/pipeline.yaml");
    }

    @Test
    void warnsOfALookupOfATablesOwnSource() throws IOException, InterruptedException {
        Files.createDirectories(folder.resolve("own/inbox"));
        Files.writeString(folder.resolve("own/pipeline.yaml"), """
                storage: lake
                tables:
                  readings: {from: {files: {path: inbox}}, parse: {columns: {id: string}}}
                  counted: {from: readings, sql: 'SELECT id, (SELECT count(*) FROM readings) AS n FROM input'}
                """);

        assertThat(bash("\"$1/bin/silt\" run own/pipeline.yaml --available-now"))
                .containsOnlyOnce("counted looks up readings, which it also streams from")
                .contains("in 'query'");
    }

    @Test
    void completesCommandsAndOptions() throws IOException, InterruptedException {
        String script = """
                source "$1/completion/silt.bash"
                tab() {
                  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
                  _complete_silt
                  echo "${COMPREPLY[@]}"
                }
                tab silt vac
                tab silt run --av
                """;
        assertThat(bash(script).lines()).containsExactly("vacuum", "--available-now");
    }

    @Test
    void holdsExactlyTheJarsThatTheManifestNames() throws IOException {
        try (JarFile jar = new JarFile(home.resolve("silt.jar").toFile());
                Stream<Path> libraries = Files.list(home.resolve("lib"))) {
            assertThat(libraries.map(library -> "lib/" + library.getFileName()))
                    .containsExactlyInAnyOrder(jar.getManifest()
                            .getMainAttributes()
                            .getValue("Class-Path")
                            .split(" "));
        }
    }

    @Test
    void holdsTheSchemaAndTheWindowsLauncher() {
        assertThat(home.resolve("pipeline.schema.json"))
                .hasSameBinaryContentAs(Path.of(System.getProperty("silt.root"), "docs/pipeline.schema.json"));
        assertThat(home.resolve("bin/silt.cmd")).content(UTF_8).startsWith("@echo off\r\n");
    }
}
