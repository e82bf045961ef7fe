package io.silt.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** A project's lake as a zip file among the test resources. */
public final class StoredLake {
    private StoredLake() {}

    public static void store(Project project, Path zip) throws IOException {
        try (ZipOutputStream fixture = new ZipOutputStream(Files.newOutputStream(zip));
                Stream<Path> files = Files.walk(project.folder.resolve("lake"))) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                fixture.putNextEntry(
                        new ZipEntry(project.folder.relativize(file).toString()));
                Files.copy(file, fixture);
            }
        }
    }

    public static Project restore(String name, Project project) throws IOException {
        try (ZipInputStream fixture = new ZipInputStream(StoredLake.class.getResourceAsStream("/io/silt/" + name))) {
            for (ZipEntry file = fixture.getNextEntry(); file != null; file = fixture.getNextEntry()) {
                project.write(file.getName(), fixture.readAllBytes());
            }
        }
        return project;
    }
}
