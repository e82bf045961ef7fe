package io.silt.cli;

import io.silt.internal.execution.batch.BatchProgress;
import io.silt.internal.status.StatusText;
import io.silt.internal.util.FieldCounts;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows a run: as a bar on a terminal, else as a line for each batch, and with each table's totals at the end. */
final class ProgressDisplay implements Consumer<BatchProgress>, AutoCloseable {
    private static final int STEPS = 100;
    private static final int WIDTH = 79;

    private record Totals(
            long input,
            long output,
            long duplicates,
            long filtered,
            long quarantined,
            Map<String, Long> rescued,
            double done) {
        static Totals of(BatchProgress batch) {
            BatchProgress.Rows rows = batch.rows();
            return new Totals(
                    rows.input(),
                    rows.output(),
                    rows.duplicates(),
                    rows.filtered(),
                    rows.totalQuarantined(),
                    rows.rescued(),
                    batch.done());
        }

        Totals plus(Totals later) {
            return new Totals(
                    input + later.input,
                    output + later.output,
                    duplicates + later.duplicates,
                    filtered + later.filtered,
                    quarantined + later.quarantined,
                    FieldCounts.sum(rescued, later.rescued),
                    later.done);
        }

        @Override
        public String toString() {
            return StatusText.count(input, "row") + " in, " + StatusText.number(output) + " out"
                    + (duplicates > 0 ? ", " + StatusText.number(duplicates) + " repeated" : "")
                    + (filtered > 0 ? ", " + StatusText.number(filtered) + " filtered" : "")
                    + (quarantined > 0 ? ", " + StatusText.number(quarantined) + " quarantined" : "")
                    + (rescued.isEmpty() ? "" : ", values rescued (" + StatusText.counts(rescued) + ")");
        }
    }

    private final Terminal terminal;
    private final boolean endless;
    private final Map<String, Totals> totals = new LinkedHashMap<>();
    private @Nullable ProgressBar bar;

    /** An {@code endless} run has no end for a bar to move towards. */
    ProgressDisplay(Terminal terminal, boolean endless) {
        this.terminal = terminal;
        this.endless = endless;
    }

    @Override
    public synchronized void accept(BatchProgress batch) {
        totals.merge(batch.table(), Totals.of(batch), Totals::plus);
        double done = totals.values().stream().mapToDouble(Totals::done).min().orElseThrow();
        if (terminal.interactive() && !(endless && bar == null && done >= 1)) {
            showBar(done);
        } else if (batch.rows().input() + batch.rows().output() > 0) {
            terminal.err()
                    .println("%s batch %s: %s in %s ms%s%s"
                            .formatted(
                                    batch.table(),
                                    batch.batchId(),
                                    Totals.of(batch),
                                    StatusText.number(batch.timing().duration().toMillis()),
                                    batch.watermark() == null ? "" : ", watermark " + batch.watermark(),
                                    batch.rows().violations().isEmpty()
                                            ? ""
                                            : ", expectations not met "
                                                    + batch.rows().violations()));
        }
    }

    private void showBar(double done) {
        if (bar == null) {
            bar = new ProgressBarBuilder()
                    .setTaskName("Catching up")
                    .setInitialMax(STEPS)
                    .setStyle(ProgressBarStyle.ASCII)
                    .setUpdateIntervalMillis(100)
                    .setConsumer(new DelegatingProgressBarConsumer(this::draw, WIDTH))
                    .build();
        }
        bar.stepTo((long) (done * STEPS))
                .setExtraMessage(
                        StatusText.count(totals.values().iterator().next().input(), "row"));
        if (endless && done >= 1) {
            closeBar();
        }
    }

    private void draw(String line) {
        terminal.err().print("\r" + line);
        terminal.err().flush();
    }

    private void closeBar() {
        if (bar != null) {
            bar.close();
            bar = null;
            terminal.err().println();
        }
    }

    @Override
    public void close() {
        closeBar();
        totals.forEach((table, total) -> terminal.err().println(table + ": " + total));
    }
}
