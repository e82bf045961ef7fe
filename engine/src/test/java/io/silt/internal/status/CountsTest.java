package io.silt.internal.status;

import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.silt.internal.status.report.ReportPage;
import io.silt.testing.Project;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a table rescues, filters and fails on can be seen without reading its rows. */
class CountsTest {
    @TempDir
    Path folder;

    private static JsonNode status(Project project, int table) {
        return project.using(pipeline -> pipeline.monitor().status().get(table).toJson());
    }

    @Test
    void rescuedValuesAndFilteredRowsAddUpOverRuns() {
        Project project = new Project(folder).tables("""
                typed: {from: {files: {path: inbox}}, parse: {columns: {v: long}, where: "v <> '0'"}, sql: FROM input WHERE v IS DISTINCT FROM 1}
                copy: {from: typed}""");
        project.file("{\"v\":\"x\",\"<b>\":1}", "{\"v\":0,\"unseen\":1}", "{\"v\":1}")
                .run();
        project.file("{\"v\":2.5}", "{\"v\":1}").run();

        assertThat(project.progress.get(0).toJson().get("rescued")).hasToString("{\"<b>\":1,\"v\":1}");
        assertThat(status(project, 0).get("rescued")).hasToString("{\"<b>\":1,\"v\":2}");
        assertThat(status(project, 0).get("filteredRows").asLong()).isEqualTo(3);
        assertThat(status(project, 1).get("rescued")).isEmpty();
        assertThat(ReportPage.of(project.using(opened -> opened.monitor().inspect(Inspection.Depth.REPORT))))
                .contains("<dt>filtered</dt><dd>3 rows</dd>")
                .containsPattern("<dt>rescued</dt><dd>1 &[^<]*, 2 v</dd>");
    }

    @Test
    void idsAsFieldNamesDoNotMakeTheListEndless() {
        Project project = new Project(folder).table("");
        for (String prefix : new String[] {"a", "b"}) {
            project.file(IntStream.range(0, 100)
                    .mapToObj(n -> "{\"v\":true,\"" + prefix + n + "\":1}")
                    .toArray(String[]::new));
        }
        JsonNode rescued = status(project.run(), 0).get("rescued");
        assertThat(rescued).hasSize(21);
        assertThat(rescued.get("v").asLong()).isEqualTo(200);
        assertThat(rescued.get("(others)").asLong()).isEqualTo(200 - 19);
    }

    @Test
    void theCheapStatusShowsTheLastErrorUntilTheTableWorksAgain() {
        Project project = new Project(folder)
                .table("expect: {one: {check: v = 1, onViolation: fail}}")
                .file(event("a", "x", 0, 2));
        assertThatThrownBy(project::run).hasMessageContaining("expectation 'one'");
        assertThat(status(project, 0).at("/lastError/message").asText()).contains("expectation 'one'");
        assertThat(status(project.table("").run(), 0).get("lastError").isNull()).isTrue();
    }
}
