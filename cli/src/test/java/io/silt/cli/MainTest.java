package io.silt.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.internal.pipeline.Settings;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MainTest {
    @TempDir
    Path folder;

    private record Result(int code, String out, String err) {}

    private static Result silt(String... arguments) {
        return silt(false, arguments);
    }

    private static Result silt(boolean interactive, String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int code = new Main(
                        new Terminal(new PrintWriter(out), new PrintWriter(err), interactive), new Settings(Map.of()))
                .execute(arguments);
        return new Result(code, out.toString(), err.toString());
    }

    private String pipeline(String table) throws IOException {
        Files.createDirectories(folder.resolve("inbox"));
        return Files.writeString(
                        folder.resolve("pipeline.yaml"),
                        "storage: lake\ntables:\n  a.b:\n    from: {files: {path: inbox}}\n" + table.indent(4))
                .toString();
    }

    @Test
    void theDemoShowsGoldAndASecondRunAddsNothing() {
        String demo = folder.resolve("it's [a] demo 100%").toString();
        Result first = silt(true, "demo", "--dir", demo);
        assertThat(first.code()).as(first.err()).isZero();
        assertThat(first.out()).containsPattern("2025-03-01T10:40:00Z +2025-03-01T10:45:00Z +pump-1 +\\d+");
        assertThat(first.err()).contains("\rCatching up 100%").contains("2 quarantined");

        Result second = silt("demo", "--dir", demo);
        assertThat(second.out()).isEqualTo(first.out());
        assertThat(second.err()).isEmpty();
        assertThat(silt(
                                "sql",
                                demo + "/pipeline.yaml",
                                "SELECT reason FROM silver.readings_quarantine ORDER BY 1",
                                "--format",
                                "csv")
                        .out())
                .isEqualTo("reason\nexpectation\nmalformed\n");
        assertThat(silt("refresh", demo + "/pipeline.yaml", "silver.readings").out())
                .contains("Rebuilt silver.readings, gold.device_5m.");
        assertThat(silt("demo", "--dir", demo).out()).isEqualTo(first.out());
    }

    @Test
    void statusAndReportLeaveTheStorageAlone() throws IOException {
        String file = pipeline("");
        assertThat(silt("status", file).out()).startsWith("a.b [waiting] has not run yet");
        assertThat(silt("status", file, "--json").out()).contains("\"why\":\"has not run yet\"");
        Path page = folder.resolve("page.html");
        assertThat(silt("report", file, "--output", page.toString()).code()).isZero();
        assertThat(Files.readString(page)).contains("files in inbox", "No rows are quarantined.");
        assertThat(silt("report", file, "--output", folder.toString()).err()).contains("Cannot write");
        assertThat(folder.resolve("lake")).doesNotExist();
    }

    @Test
    void theDemoLeavesAnotherPipelineAlone() throws IOException {
        Path file = Path.of(pipeline(""));
        assertThat(silt("demo", "--dir", folder.toString()).code()).isEqualTo(2);
        assertThat(file).content().contains("a.b");
    }

    @ParameterizedTest
    @ValueSource(strings = {"run", "validate"})
    void anInvalidPipelineExitsWithTwoAndWritesNothing(String command) throws IOException {
        String file = pipeline("sql: SELECT nope FROM input");
        Result result = silt(command, file);
        assertThat(result.code()).isEqualTo(2);
        assertThat(result.err())
                .contains("silt: " + file + ":5: table a.b, sql: ")
                .contains("nope")
                .doesNotContain("\tat ");
        assertThat(folder.resolve("lake")).doesNotExist();
    }

    @Test
    void exitCodesTellUsageFromFailure() throws IOException {
        String file = pipeline("sql: SELECT decode(body)::INTEGER AS n FROM input\nonError: fail");
        Files.writeString(folder.resolve("inbox/a"), "text");
        assertThat(silt("validate", file))
                .isEqualTo(new Result(0, "a.b (n integer)%n%s is valid.%n".formatted(file), ""));
        assertThat(silt().code()).isEqualTo(2);
        assertThat(silt("run", "missing.yaml")).extracting(Result::code).isEqualTo(2);
        assertThat(silt("refresh", file, "a.c").err()).contains("Did you mean 'a.b'?");
        Result failed = silt("run", file, "--available-now");
        assertThat(failed.code()).isEqualTo(1);
        assertThat(failed.err()).startsWith("silt: a.b: ").doesNotContain("\tat ");
        assertThat(silt("run", file, "--available-now", "--verbose").err()).contains("\tat ");
    }

    @Test
    void textStaysTextInEveryFormat() throws IOException {
        String file = pipeline("");
        String query = """
                SELECT '=1+1' AS formula, 'a,"b"' || chr(10) || chr(27) AS text, -1.50 AS number, NULL AS nothing, [{'x': 1}] AS nested,
                  TIMESTAMPTZ '2026-03-01 11:00:00+01' AS time, '\\xFFa'::BLOB AS bytes, (SELECT count(*) FROM a.b) AS n""";
        assertThat(silt("sql", file, query, "--format", "csv").out())
                .endsWith("\n'=1+1,\"a,\"\"b\"\"\n\u001b\",-1.50,,\"[{\"\"x\"\":1}]\",2026-03-01T10:00:00Z,\\xFFa,0\n");
        assertThat(silt("sql", file, query, "--format", "jsonl").out()).isEqualTo("""
                {"formula":"=1+1","text":"a,\\"b\\"\\n\\u001B","number":-1.50,"nothing":null,"nested":[{"x":1}],"time":"2026-03-01T10:00:00Z","bytes":"\\\\xFFa","n":0}
                """);
        assertThat(silt("sql", file, query).out()).hasLineCount(3).contains("a,\"b\"\\x0A\\x1B");
    }

    @Test
    void aTableShowsItsPastAndIsLookedAfter() throws IOException {
        String file = pipeline("parse: {columns: {id: long, v: string}}\nmerge: {keys: id}\nchangeDataFeed: true");
        for (String row : List.of("{\"id\":1,\"v\":\"a\"}", "{\"id\":2,\"v\":\"b\"}", "{\"id\":1,\"v\":\"c\"}")) {
            Files.writeString(folder.resolve("inbox/" + row.hashCode() + ".json"), row);
            assertThat(silt("run", file, "--available-now").code()).isZero();
        }
        assertThat(silt("optimize", file).out()).isEqualTo("a.b: merged 2 files into 1.\n");
        assertThat(silt("history", file, "a.b", "--limit", "2", "--format", "csv")
                        .out())
                .matches("version,timestamp,operation,.*\n4,.*,OPTIMIZE,.*\n3,.*,MERGE,.*\n");
        assertThat(silt("changes", file, "a.b", "--from", "3", "--format", "csv")
                        .out())
                .matches(
                        "id,v,_rescued,_change_type,_commit_version,_commit_timestamp\n1,a,,update_preimage,3,.*\n1,c,,update_postimage,3,.*\n");
        assertThat(silt("changes", file, "a.b", "--format", "csv").out()).hasLineCount(5);
        assertThat(silt("sql", file, "SELECT v FROM a.b VERSION AS OF 1", "--format", "csv")
                        .out())
                .isEqualTo("v\na\n");

        assertThat(silt("vacuum", file, "--dry-run").out()).contains("would remove 0 data files");
        assertThat(silt("vacuum", file, "--dry-run", "--retain", "0").out())
                .contains("would remove 3 data files")
                .hasLineCount(4);
        assertThat(silt("vacuum", file, "a.b", "--retain", "0").out()).contains("removed 3 data files");
        assertThat(silt("sql", file, "FROM a.b VERSION AS OF 1").err()).contains("a VACUUM may have removed it");
        assertThat(silt("sql", file, "SELECT v FROM a.b ORDER BY 1", "--format", "csv")
                        .out())
                .isEqualTo("v\nb\nc\n");
        assertThat(silt("vacuum", file, "a.c").code()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"id\":\"007\",\"device\":\"a\",\"ts\":1740823200,\"o\":{\"x\":[1,2.5]},\"v\":1}\n{\"ID\":\"8\",\"device\":\"a\",\"ts\":1740820000,\"v\":2.5,\"o\":null}\n",
                "{\"records\": [{\"time\":\"2025-03-01T10:00:00Z\",\"it's ${a}: \\\"b\\\"\":1,\"m\":{\"a b\":1}}, {\"time\":\"2025-03-01T10:01:00Z\",\"window_start\":[]}]}",
                "Export\r\n\r\nOrder ID;Città;When;Total (€)\r\n1;Forlì;01/03/2025;1.234,5\r\n2;Forlì;02/03/2025;20\r\n"
            })
    void initWritesAPipelineThatTakesItsSampleWithoutLoss(String sample) throws IOException {
        Result init = silt(
                "init",
                Files.writeString(folder.resolve("sample.txt"), sample).toString(),
                "--dir",
                folder.resolve("new").toString());
        assertThat(init.code()).as(init.err()).isZero();
        String file = folder.resolve("new/pipeline.yaml").toString();
        Result run = silt("run", file, "--available-now");
        assertThat(run.code()).as(run.err() + Files.readString(Path.of(file))).isZero();
        assertThat(silt(
                                "sql",
                                file,
                                "SELECT count(*) AS n, count(_rescued) AS r, (SELECT sum(records) FROM gold.summary) AS g FROM silver.records",
                                "--format",
                                "csv")
                        .out())
                .isEqualTo("n,r,g\n2,0,2\n");
        assertThat(silt(
                                "init",
                                folder.resolve("sample.txt").toString(),
                                "--dir",
                                folder.resolve("new").toString())
                        .code())
                .isEqualTo(2);
    }

    @Test
    void anOperatorPausesRepairsAndErases() throws IOException {
        String file = pipeline("parse: {columns: {id: long}}\nexpect: {small: id < 2}");
        Files.writeString(folder.resolve("inbox/a.json"), "{\"id\":1}\n{\"id\":2}");
        assertThat(silt("validate", file, "--against-storage").out()).isEqualTo("a.b: new\n");
        silt("pause", file, "a.b");
        assertThat(silt("run", file, "--available-now").code()).isZero();
        assertThat(folder.resolve("lake/a/b")).doesNotExist();
        silt("resume", file, "a.b");
        silt("run", file, "--available-now");

        assertThat(silt("replay", pipeline("parse: {columns: {id: long}}"), "a.b", "--reason", "expectation")
                        .out())
                .contains("Replayed 1 row: 1 written");
        assertThat(silt("delete", file, "a.b", "--where", "id = 1").out())
                .contains("Deleted 1 row from")
                .contains("the source of a.b, a.b_quarantine");
        assertThat(silt("delete", file, "a.b", "--where", "true; DROP TABLE x").code())
                .isEqualTo(2);
        Result gate = silt("validate", pipeline("parse: {columns: {id: long}}\ndedup: id"), "--against-storage");
        assertThat(gate.code()).isEqualTo(1);
        assertThat(gate.out()).startsWith("a.b: rebuild. The stored state no longer fits");
        assertThat(silt("refresh", file, "a.b", "--dry-run").out()).isEqualTo("Would rebuild a.b.\n");
        assertThat(silt("sql", file, "SELECT id FROM a.b", "--format", "csv").out())
                .isEqualTo("id\n2\n");
    }
}
