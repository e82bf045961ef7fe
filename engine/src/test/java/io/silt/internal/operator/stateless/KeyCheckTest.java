package io.silt.internal.operator.stateless;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.testing.Project;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A row without an identity is no duplicate. */
class KeyCheckTest {
    private static final String PARSED =
            "from: {files: {path: inbox}}, parse: {columns: {site: string, device: 'struct<id:long>', id: long, n: long}}";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "out: {%s, dedup: [site, id]}",
                "out: {%s, merge: {keys: [site, id]}}",
                "out: {%s, sql: 'SELECT site, i.id + 1 AS serial, n FROM input i', dedup: [site, serial]}",
                "out: {%s, sql: 'FROM (SELECT site, device.id, n FROM input)', dedup: [site, id]}",
                "typed: {%s}\nout: {from: typed, sql: 'SELECT site, id, n FROM input', merge: {keys: [site, id]}}"
            })
    void aKeyThatIsAbsentOrDoesNotFitIsMalformed(String tables) {
        Project project = new Project(folder)
                .tables(tables.formatted(PARSED))
                .file(
                        "{\"n\":1,\"site\":\"a\",\"id\":1,\"device\":{\"id\":1}}",
                        "{\"n\":2,\"site\":\"a\",\"id\":\"A-1\",\"device\":{\"id\":\"A-1\"}}",
                        "{\"n\":3,\"site\":\"a\",\"ID\":\"A-2\",\"device\":\"A-2\"}",
                        "{\"n\":4,\"site\":\"a\",\"other\":1,\"device\":{\"other\":1}}",
                        "{\"n\":5}",
                        "{\"n\":6,\"site\":null}")
                .run();
        assertThat(project.rows("out", "n")).containsExactly("1", "4");
        assertThat(project.rows(
                        "out_quarantine", "decode(body)->>'n', reason, regexp_extract(detail, 'does not fit|missing')"))
                .containsExactly(
                        "2 malformed does not fit",
                        "3 malformed does not fit",
                        "5 malformed missing",
                        "6 malformed missing");
    }

    @Test
    void nullIsOtherwiseAValueLikeAnyOther() {
        Project project = new Project(folder)
                .tables("out: {" + PARSED + ", dedup: [site, id]}")
                .file("{\"n\":1,\"site\":\"a\"}", "{\"n\":2,\"site\":\"a\",\"id\":null}")
                .run();
        assertThat(project.rows("out", "n")).containsExactly("1");
        assertThat(project.progress.get(0).rows().duplicates()).isOne();
    }
}
