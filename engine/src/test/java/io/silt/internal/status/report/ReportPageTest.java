package io.silt.internal.status.report;

import static io.silt.testing.Project.event;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.silt.internal.runtime.PipelineRuntime;
import io.silt.internal.status.Inspection;
import io.silt.testing.MemoryHub;
import io.silt.testing.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportPageTest {
    private static final String HOSTILE =
            "</code></script><script>document.title='taken'</script><img src=x onerror=document.title='taken'><!--";

    @TempDir
    static Path folder;

    private static String page = "";

    @BeforeAll
    static void render() {
        MemoryHub hub = new MemoryHub(1);
        Project project = new Project(folder).with(hub::in).tables("""
                bronze.events: {from: {eventHubs: {name: telemetry}}}
                silver.readings:
                  from: bronze.events
                  %s
                  watermark: {column: t, delay: 1 minute}
                gold.counts:
                  from: silver.readings
                  watermark: {column: t, delay: 1 minute}
                  window: {size: 2 minutes}
                  aggregate: {n: count(*)}
                gold.broken: {from: silver.readings, sql: "SELECT k::INTEGER AS n FROM input", onError: fail}
                """.formatted(Project.PARSE));
        try (PipelineRuntime pipeline = project.open()) {
            for (int minute = 0; minute < 4; minute++) {
                for (int i = 0; i <= minute * 7 % 5; i++) {
                    hub.send(0, Project.at(minute), event("e", HOSTILE, minute - i * 0.1, 1));
                }
                hub.send(0, Project.at(minute), minute == 1 ? "{\"id\":\"timeless\"}" : HOSTILE + "\0");
                project.clock.set(Project.at(minute + 0.2 + minute % 2 * 0.3));
                assertThatThrownBy(() -> pipeline.executor().runAvailableNow(() -> false))
                        .hasMessageStartingWith("gold.broken");
            }
            page = ReportPage.of(pipeline.monitor().inspect(Inspection.Depth.REPORT));
        }
    }

    @Test
    void eventTextIsEscapedAndNothingIsFetched() {
        assertThat(page)
                .contains("<code>&lt;/code&gt;&lt;/script&gt;", "default-src &#39;none&#39;")
                .containsOnlyOnce("<script")
                .doesNotContain("<img", "<link", "\0");
    }

    @Test
    void throughputIsRowsOverTheTimeSinceTheLastRows() {
        String secondBatch = "&quot;throughput&quot;:[null," + 4 / 78.0;
        assertThat(page).contains(secondBatch);
    }

    @Test
    void aBrowserDrawsTheChartsAndShowsEventTextAsText() throws IOException, InterruptedException {
        Optional<Path> chromium = Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(directory -> Path.of(directory, "chromium"))
                .filter(Files::isExecutable)
                .findFirst();
        assumeTrue(chromium.isPresent(), "chromium is not on the PATH");

        String shown = show(chromium.orElseThrow());
        assertThat(shown.split("<canvas", -1)).hasSize(3 + 1);
        assertThat(shown)
                .contains(
                        "<title>Silt report</title>", "<code>&lt;/code&gt;&lt;/script&gt;&lt;script&gt;document.title")
                .doesNotContain("<img");
        assertThat(Files.readString(folder.resolve("browser.log"))).doesNotContain(":CONSOLE");
    }

    /** The document after its scripts have run. */
    private static String show(Path chromium) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                chromium.toString(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--enable-logging=stderr",
                "--user-data-dir=" + folder.resolve("profile"),
                "--dump-dom"));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--no-sandbox");
        }
        // Left in the build folder, to be looked at.
        command.add(Files.writeString(Path.of("target", "report.html"), page)
                .toUri()
                .toString());
        Process browser = new ProcessBuilder(command)
                .redirectOutput(folder.resolve("shown.html").toFile())
                .redirectError(folder.resolve("browser.log").toFile())
                .start();
        try {
            assertThat(browser.waitFor(60, TimeUnit.SECONDS)).isTrue();
        } finally {
            browser.descendants().forEach(ProcessHandle::destroyForcibly);
            browser.destroyForcibly();
        }
        return Files.readString(folder.resolve("shown.html"));
    }
}
