package io.silt.bench;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Runs some programs in turn, round after round, so that a slow spell of the machine falls on all alike. */
final class Rounds {
    private static final int ROUNDS = 3;

    private record Program(Supplier<Child> start, List<Child> runs) {
        Child median() {
            return runs.stream()
                    .sorted(comparingDouble(Child::seconds))
                    .toList()
                    .get(ROUNDS / 2);
        }
    }

    private final Map<String, Program> programs = new LinkedHashMap<>();

    Rounds add(String name, Supplier<Child> start) {
        programs.put(name, new Program(start, new ArrayList<>()));
        return this;
    }

    /** Returns the median run of each program. */
    Map<String, Child> run() {
        for (int round = 0; round < ROUNDS; round++) {
            programs.values()
                    .forEach(program -> program.runs().add(program.start().get()));
        }
        Map<String, Child> medians = new LinkedHashMap<>();
        programs.forEach((name, program) -> medians.put(name, program.median()));
        return medians;
    }

    /** Compares two programs within each round, and gives the median with the range. */
    String ratio(String name, String baseline) {
        double[] ratios = IntStream.range(0, ROUNDS)
                .mapToDouble(round -> seconds(name, round) / seconds(baseline, round))
                .sorted()
                .toArray();
        return String.format(
                Locale.ROOT,
                "%.2f times as long as %s (%.2f to %.2f)",
                ratios[ROUNDS / 2],
                baseline,
                ratios[0],
                ratios[ROUNDS - 1]);
    }

    private double seconds(String name, int round) {
        return requireNonNull(programs.get(name)).runs().get(round).seconds();
    }
}
