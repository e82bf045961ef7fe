package io.silt.bench.cliffs;

import static java.util.Objects.requireNonNull;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Runs each {@link Cliff}'s job and its comparison in turn, and prints their medians. */
public final class Cliffs {
    private record Run(double seconds, double cpuSeconds, Cliff.Result result) {}

    private Cliffs() {}

    /** The system property {@code cliffs.cases} names some of the cases, and {@code cliffs.runs} how often each runs. */
    public static void run(Path folder) throws IOException {
        Map<String, Cliff> cliffs = new LinkedHashMap<>();
        cliffs.put("join", new HotKeyJoin());
        cliffs.put("sliding", new SlidingDay());
        cliffs.put("distinct", new DistinctCount());
        cliffs.put("trailing", new TrailingHour());
        for (String name : System.getProperty("cliffs.cases", String.join(",", cliffs.keySet()))
                .split(",", -1)) {
            Cliff cliff = requireNonNull(cliffs.get(name), "Choose from " + cliffs.keySet());
            measure(cliff.prepare(new Lake(Files.createDirectory(folder.resolve(name)))));
        }
    }

    private static void measure(Cliff.Pair pair) {
        List<Run> job = new ArrayList<>();
        List<Run> comparison = new ArrayList<>();
        for (int left = Integer.getInteger("cliffs.runs", 3); left > 0; left--) {
            job.add(time(pair.job()));
            comparison.add(time(pair.comparison()));
        }
        System.out.printf(
                Locale.ROOT,
                "| %s | %s | %s | %s | %.1f times as long, %.1f times the CPU |%n",
                pair.name(),
                figures(job),
                pair.comparisonName(),
                figures(comparison),
                median(job, Run::seconds) / median(comparison, Run::seconds),
                median(job, Run::cpuSeconds) / median(comparison, Run::cpuSeconds));
    }

    private static Run time(Cliff.Job job) {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        long cpu = system.getProcessCpuTime();
        long start = System.nanoTime();
        Cliff.Result result = job.run();
        return new Run((System.nanoTime() - start) / 1e9, (system.getProcessCpuTime() - cpu) / 1e9, result);
    }

    private static String figures(List<Run> runs) {
        return String.format(
                Locale.ROOT,
                "%.1f s, %.1f s of CPU, %,d rows written, %,d in state",
                median(runs, Run::seconds),
                median(runs, Run::cpuSeconds),
                runs.get(0).result().rows(),
                runs.get(0).result().stateRows());
    }

    private static double median(List<Run> runs, ToDoubleFunction<Run> figure) {
        return runs.stream().mapToDouble(figure).sorted().toArray()[runs.size() / 2];
    }
}
