package io.silt.internal.status.report;

import static java.util.Objects.requireNonNullElse;

import io.silt.internal.status.Inspection;
import io.silt.internal.status.StatusText;
import java.util.List;

/** A pipeline's status, history and quarantine as one page that needs no network. */
public final class ReportPage {
    private static final String PAGE = """
            <!doctype html>
            <html lang="en">
            <head>
            <meta charset="utf-8">
            <meta http-equiv="Content-Security-Policy" content="%s">
            <meta name="referrer" content="no-referrer">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <title>Silt report</title>
            <style>%s</style>
            </head>
            <body>
            <header><h1>Silt report</h1><p>%s</p></header>
            <h2>Pipeline</h2>
            <div class="card graph">%s</div>
            <h2>Tables</h2>
            <div class="grid">%s</div>
            <h2>Recent batches</h2>
            <div class="grid" id="charts" data-series="%s">
            <section class="card"><h3>Throughput</h3><p>Input rows a second</p><div id="throughput"></div></section>
            <section class="card"><h3>Batch time</h3><p>From the read up to the commit</p><div id="duration"></div></section>
            <section class="card"><h3>Watermark lag</h3><p>How far it trails the clock</p><div id="lag"></div></section>
            </div>
            <h2>Quarantine</h2>
            %s
            <script>%s</script>
            </body>
            </html>
            """;

    private ReportPage() {}

    /** Renders an inspection of the depth {@link Inspection.Depth#REPORT}. */
    public static String of(Inspection inspection) {
        List<Inspection.Table> tables = inspection.tables();
        Assets assets = Assets.load();
        return Html.of(
                        PAGE,
                        assets.policy(),
                        new Html(assets.style()),
                        StatusText.count(tables.size(), "table") + " at " + StatusText.of(inspection.time()),
                        Graph.of(tables),
                        Html.all(tables.stream().map(ReportPage::card)),
                        ChartData.of(tables),
                        quarantine(tables),
                        new Html(assets.script()))
                .markup();
    }

    private static Html card(Inspection.Table table) {
        String condition = StatusText.of(table.condition());
        return Html.of(
                "<section class='card %s'><h3>%s <span class='badge'>%s</span></h3><p class='why'>%s</p><dl>%s</dl></section>",
                condition,
                table.name(),
                condition,
                requireNonNullElse(table.why(), ""),
                Html.all(StatusText.figures(table.facts()).entrySet().stream()
                        .map(figure -> Html.of("<dt>%s</dt><dd>%s</dd>", figure.getKey(), figure.getValue()))));
    }

    private static Html quarantine(List<Inspection.Table> tables) {
        List<Html> samples = tables.stream()
                .filter(table -> table.facts().quarantine().total() > 0)
                .map(table -> Html.of(
                        "<section class='card samples'><h3>%s</h3><p>%s in all; the latest of each reason</p><table>"
                                + "<tr><th>When</th><th>Reason</th><th>Detail</th><th>Content and origin</th></tr>%s</table></section>",
                        table.name(),
                        StatusText.count(table.facts().quarantine().total(), "row"),
                        Html.all(table.facts().quarantine().samples().stream().map(ReportPage::row))))
                .toList();
        return samples.isEmpty() ? Html.of("<p class='card'>No rows are quarantined.</p>") : Html.all(samples.stream());
    }

    private static Html row(Inspection.Sample sample) {
        return Html.of(
                "<tr><td>%s</td><td>%s</td><td>%s</td><td><code>%s</code><small>%s</small></td></tr>",
                StatusText.of(sample.time()), sample.reason(), sample.detail(), sample.body(), sample.source());
    }
}
