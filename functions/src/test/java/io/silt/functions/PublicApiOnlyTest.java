package io.silt.functions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the app can do, a user's own app can do too. The public API shows no internal type, so reading the source is enough. */
class PublicApiOnlyTest {
    @ParameterizedTest
    @ValueSource(strings = {"functions", "examples"})
    void noSourceNamesAnInternalPackage(String module) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(System.getProperty("silt.root"), module, "src/main/java"))) {
            assertThat(files.filter(Files::isRegularFile))
                    .isNotEmpty()
                    .allSatisfy(file -> assertThat(file).content(UTF_8).doesNotContain("io.silt.internal"));
        }
    }
}
