package io.silt;

import static org.assertj.core.api.Assertions.assertThat;

import io.silt.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs each query of the page of recipes over events that come in several batches. */
class RecipesTest {
    private static final Map<String, String> RECIPES = new LinkedHashMap<>();
    private static final String TIME = "watermark: {column: eventTime, delay: 2 minutes}";
    private static Project project;

    @BeforeAll
    static void runAll(@TempDir Path folder) throws IOException {
        Pattern.compile("(?ms)^## ([^\n]+).*?^```sql\n(.*?)^```")
                .matcher(Files.readString(Path.of(System.getProperty("silt.root"), "docs/recipes.md")))
                .results()
                .forEach(recipe -> RECIPES.put(recipe.group(1), recipe.group(2)));
        StringBuilder tables = new StringBuilder("""
                events:
                  from: {files: {path: inbox}}
                  parse: {columns: {kind: string, key: string, text: string, number: double, eventTime: timestamp}}
                readings: {from: events, sql: "SELECT key AS deviceId, eventTime, number AS temperature, text::BIGINT AS meter FROM input WHERE kind IN ('reading', 'end')"}
                orders: {from: events, sql: "SELECT key AS orderId, text AS product, eventTime FROM input WHERE kind IN ('order', 'end')"}
                payments: {from: events, sql: "SELECT key AS orderId, eventTime FROM input WHERE kind IN ('payment', 'end')"}
                prices: {from: events, sql: "SELECT text AS product, number AS price, eventTime FROM input WHERE kind IN ('price', 'end')"}
                clicks: {from: events, sql: "SELECT key AS userId, text AS page, eventTime FROM input WHERE kind IN ('click', 'end')"}
                """);
        RECIPES.forEach((title, sql) -> {
            String other = Stream.of("payments", "prices")
                    .filter(sql::contains)
                    .findFirst()
                    .orElse(null);
            tables.append("%s:\n  from: %s\n  %s\n%s  query: |\n%s"
                    .formatted(
                            table(title),
                            other != null ? "orders" : sql.contains("userId") ? "clicks" : "readings",
                            TIME,
                            other == null ? "" : "  streams: {%1$s: {from: %1$s, %2$s}}\n".formatted(other, TIME),
                            sql.indent(4)));
        });
        project = new Project(folder).tables(tables.toString());
        send(
                "reading a 100 20 0",
                "reading a 110 21 2",
                "reading b 5 10 1",
                "price - tea 3 0",
                "order o1 tea 0 1",
                "click u1 product 0 1",
                "click u2 product 0 2");
        send(
                "reading a 105 20 1",
                "reading a 120 20 3",
                "reading a 4 35 4",
                "price - tea 4 4",
                "order o2 tea 0 5",
                "click u1 cart 0 3",
                "click u2 paid 0 3",
                "click u2 cart 0 4");
        send(
                "reading a 10 36 5",
                "reading a 12 22 6",
                "reading b 9 11 12",
                "payment o1 - 0 20",
                "payment o2 - 0 36",
                "click u1 paid 0 9",
                "click u3 product 0 9");
        send("end end 0 0 600");
    }

    /** Each event is its kind, key, text, number and minute. */
    private static void send(String... events) {
        project.fileIn(
                        "inbox",
                        Stream.of(events)
                                .map(event -> event.split(" ", -1))
                                .map(parts ->
                                        "{\"kind\":\"%s\",\"key\":\"%s\",\"text\":\"%s\",\"number\":%s,\"eventTime\":\"%s\"}"
                                                .formatted(
                                                        parts[0],
                                                        parts[1],
                                                        parts[2],
                                                        parts[3],
                                                        Project.at(Integer.parseInt(parts[4]))))
                                .toList())
                .run();
    }

    private static String table(String title) {
        return title.replaceAll("\\W+", "_");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            A jump against the previous reading | a 10:04 15.0
            Silent, and back online             | a silent 10:11;b back 10:12;b silent 10:06;b silent 10:17
            Episodes                            | a 10:04 10:06
            Top N of each window                | 10:00 a 36.0;10:00 b 10.0;10:10 b 11.0
            A counter that resets               | a 10:00 32;b 10:00 4
            Three sigma                         | a 10:04 35.0 20.25
            Unpaid orders                       | o2 10:05
            The price at order time             | o1 3.0;o2 4.0
            A funnel                            | 10:00 3 2 1
            """)
    void givesItsRows(String title, String rows) {
        assertThat(RECIPES).hasSize(9).containsKey(title);
        assertThat(project.rows(table(title), "*")).containsExactly(rows.split(";", -1));
    }
}
